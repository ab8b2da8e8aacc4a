import math
import re
from decimal import Decimal, localcontext

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from xl_tsvd.io.readers.digits import ByteBuffer


def parse_texts(texts):
    starts = ByteBuffer.MARGIN + np.cumsum([0, *(len(text) + 1 for text in texts[:-1])])
    values, stops = ByteBuffer(",".join(texts).encode()).parse_decimals(starts)
    return values, stops - starts


def assert_matches_float(texts):
    values, lengths = parse_texts(texts)
    assert values.tobytes() == np.array([float(text) for text in texts]).tobytes()
    assert lengths.tolist() == list(map(len, texts))


def test_parse_decimals_is_bit_identical_to_float():
    rng = np.random.default_rng(0)
    numbers = (rng.standard_normal(20_000) * 10.0 ** rng.integers(-25, 25, 20_000)).tolist()
    for format_spec in ("", ".17g", ".16g", ".15G", ".18e", ".3f", ".0f", ".21f"):
        assert_matches_float([format(number, format_spec) for number in numbers])


def test_near_halfway_values_round_correctly():
    rng = np.random.default_rng(1)
    lows = (rng.random(10_000) * 10.0 ** rng.integers(-3, 19, 10_000)).tolist()
    with localcontext(prec=19):
        assert_matches_float([f"{Decimal(low) + Decimal(math.ulp(low)) / 2:f}" for low in lows])
    assert_matches_float(["9007199254740993", "9007199254740993.00", "18446744073709551617", "-0", "5e-324", "1e-400"])


@given(st.lists(st.text("0123456789.-+eEx/: ", max_size=30), min_size=1))
def test_arbitrary_text_gives_leading_number_or_nan(texts):
    for text, value, length in zip(texts, *parse_texts(texts), strict=True):
        match = re.match(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text)
        if match and math.isfinite(float(match[0])):
            assert (value, length) == (float(match[0]), match.end())
        else:
            assert math.isnan(value)
