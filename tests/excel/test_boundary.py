from datetime import UTC, datetime, time
from decimal import Decimal

import pytest

from xl_tsvd.datatypes import CellError
from xl_tsvd.excel.boundary import convert_block_to_grid


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (-2146826246, CellError("#N/A")),
        (-2146826243, CellError("#SPILL!")),
        (-2146826200, CellError("#UNKNOWN!")),
        (-2146826246.0, -2146826246.0),
        (-2147352572, None),
        ("#N/A", "#N/A"),
        ("", None),
        (True, True),
        (Decimal("1.25"), 1.25),
        (datetime(2020, 1, 2, 3, tzinfo=UTC), datetime(2020, 1, 2, 3)),
        (datetime(1899, 12, 30, 6, tzinfo=UTC), time(6)),
    ],
)
def test_scalar_converts_to_cell(value, cell):
    assert repr(convert_block_to_grid(value).to_rows()) == repr([(cell,)])


def test_row_column_and_ragged_blocks_convert_to_grid():
    assert convert_block_to_grid((1.0, "a")).to_rows() == [(1.0, "a")]
    assert convert_block_to_grid(((1.0,), ("a",))).to_rows() == [(1.0,), ("a",)]
    assert convert_block_to_grid([[1.0], [2.0, "a"]]).to_rows() == [(1.0, None), (2.0, "a")]
