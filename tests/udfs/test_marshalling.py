from datetime import datetime

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.wine.vba import pack_range
from xl_tsvd.datatypes import CellError
from xl_tsvd.udfs.marshalling import FAILURE_CELL, argument_to_grid, encode_result

CELLS = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from([None, "", "#N/A", "张", True, False, datetime(2020, 1, 2, 3), CellError("#SPILL!")]),
)
TABLES = st.integers(1, 4).flatmap(lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1))
LONG_TEXTS = st.builds(lambda piece, times: piece * times, st.text("ab 张😀", min_size=1), st.integers(1, 300))


@given(TABLES)
def test_packed_and_plain_arguments_preserve_cells(rows):
    expected = [tuple(None if cell == "" else cell for cell in row) for row in rows]
    assert (
        repr(argument_to_grid(pack_range(rows)).to_rows()) == repr(argument_to_grid(rows).to_rows()) == repr(expected)
    )


def test_result_contains_only_excel_types():
    sent = encode_result([[None, np.float64(1.5), 3, np.True_, "=x", CellError("#N/A")]])
    assert repr(sent) == repr([["", 1.5, 3.0, True, "=x", "#N/A"]])
    assert repr(encode_result([[FAILURE_CELL, "why"]])) == "[[2015, 'why']]"


@given(LONG_TEXTS)
def test_long_text_is_truncated_or_split(text):
    (label, *pieces), numbers = sent = encode_result([[text, text], [1.0, 2.0]])
    assert all(len(cell.encode("utf-16-le")) <= 2 * 255 for cell in sent[0])
    assert "".join(pieces) == text
    assert label == text if len(pieces) == 1 else label.endswith("…") and text.startswith(label[:-1])
    assert numbers == [1.0, 2.0, *[""] * (len(pieces) - 1)]
