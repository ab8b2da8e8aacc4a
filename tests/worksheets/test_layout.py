"""The recorded layout, and the size updates that follow from it."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.io.xlsx.builders import make_sheet
from xl_tsvd.report.table import Column
from xl_tsvd.worksheets.records import SheetRecord
from xl_tsvd.worksheets.user_layout import build_layout, encode_layout, plan_width_updates, read_layouts

WIDTHS = st.lists(st.integers(11, 96), min_size=1, max_size=80)


def build_sheet(widths, heights=None):
    return replace(make_sheet("It's", Column("A", [])), widths=widths, heights=heights or {})


@settings(derandomize=True, max_examples=50)
@given(WIDTHS, st.dictionaries(st.integers(1, 1_048_575), st.integers(20, 409), max_size=80))
def test_layout_round_trips_through_valid_defined_names(widths, heights):
    layout = build_layout(build_sheet(widths, heights), {})
    names = encode_layout(layout, SheetRecord("It's", "0a1b2c3d", "", (), None, "R" * 31))
    assert max(map(len, names)) <= 255
    assert read_layouts(names) == {"It's": layout}


@settings(derandomize=True, max_examples=50)
@given(WIDTHS, WIDTHS, st.dictionaries(st.integers(0, 90), st.sampled_from([0, 5, 120])))
def test_updates_fit_every_column_except_those_that_the_user_set(old_widths, new_widths, user_widths):
    old_widths, new_widths = old_widths[:50], new_widths[:50]
    widths = dict(enumerate(old_widths)) | user_widths
    for update in plan_width_updates(build_sheet(new_widths), build_layout(build_sheet(old_widths), {})):
        widths |= {n: update.size for n in range(update.start, update.stop) if update.applies_to(widths.get(n))}
    assert {n: width for n, width in widths.items() if width is not None} == dict(enumerate(new_widths)) | user_widths


def test_version_1_layout_name_is_parsed():
    layout = read_layouts({"_tsvd1_layout_0a1b2c3d_c0x2x110r3x4x0p2x300x150a1x2x7_Charts": "Charts!$A:$IV"})["Charts"]
    assert layout == ({0: 11, 1: 11}, {3: 0}, [(2, 0, 300, 150)], [0, 7, 0, 0, 0])
