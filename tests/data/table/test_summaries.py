"""Totals, averages and other derived rows and columns are excluded."""

import numpy as np
import pytest

from tests.data.tables import (
    BODY,
    CHINESE,
    CLEAN,
    FEATURES,
    HEADER,
    MEANS,
    NAMES,
    PROVINCES,
    SUMS,
    UNLABELED,
    VALUES,
    assert_dataset_equal,
    assert_rejected,
    insert_column,
    join_notes,
    read_dataset,
    replace_cell,
)


@pytest.mark.parametrize("index", [1, 4, 7])
@pytest.mark.parametrize(
    "row",
    [
        ["Total", *SUMS],
        ["TOTAL:", *SUMS],
        ["Grand Total", *SUMS],
        ["合  计", *SUMS],
        ["Average", *MEANS],
        ["Mean", *np.round(MEANS, 1).tolist()],
        ["平均值", *MEANS],
        ["Total", *SUMS[:2], None],
        ["Total", *SUMS[:2], MEANS[2]],
        [None, *SUMS],
    ],
    ids=str,
)
def test_summary_row_is_excluded_at_any_position(make_source, row, index):
    dataset = read_dataset(make_source([*CLEAN[:index], row, *CLEAN[index:]]))
    assert_dataset_equal(dataset)
    assert f"totals or averages: row {index + 1}" in join_notes(dataset)


def test_block_of_statistics_is_excluded(make_source):
    deviations = VALUES.std(axis=0, ddof=1).round(2).tolist()
    block = [["Mean", *MEANS], ["SD", *deviations], ["Max", *VALUES.max(axis=0).tolist()], ["N", 6, 6, 6]]
    block.insert(2, ["CV", *(100 * VALUES.std(axis=0, ddof=1) / MEANS).round(1).tolist()])
    assert_dataset_equal(read_dataset(make_source([*CLEAN, [], *block])))


@pytest.mark.parametrize("name", ["小计", "Subtotal", "North Total", "Total"])
def test_subtotals_are_excluded(make_source, name):
    first, second = VALUES[:3].sum(axis=0).tolist(), VALUES[3:].sum(axis=0).tolist()
    assert_dataset_equal(
        read_dataset(make_source([*CLEAN[:4], [name, *first], *CLEAN[4:], [name, *second], ["Total", *SUMS]]))
    )


def test_leading_pivot_subtotals_are_excluded(make_source):
    first, second = VALUES[:3].sum(axis=0).tolist(), VALUES[3:].sum(axis=0).tolist()
    rows = [HEADER, ["North", *first], *BODY[:3], ["South", *second], *BODY[3:], ["Grand Total", *SUMS]]
    assert_dataset_equal(read_dataset(make_source(rows)))


def test_national_and_regional_totals_are_excluded(make_source):
    rows = [CHINESE[0], ["全  国", 900.5, 14000, 2.1], ["东部地区", 400, 6000, 2.3], *CHINESE[1:]]
    assert_dataset_equal(read_dataset(make_source(rows)), features=CHINESE[0][1:], names=PROVINCES)


def test_unlabeled_total_is_detected_from_values(make_source):
    assert_dataset_equal(read_dataset(make_source([HEADER, ["Gesamt", *SUMS], *BODY])))
    assert_dataset_equal(read_dataset(make_source([*CLEAN, ["Mittelwert", *MEANS]])))
    for below in [SUMS], [[], MEANS], [SUMS, MEANS, VALUES.std(axis=0, ddof=1).tolist()]:
        assert_dataset_equal(read_dataset(make_source([*UNLABELED, *below])), names=None)


def test_total_below_long_table_is_excluded(make_source):
    values = np.random.default_rng(0).integers(1, 1000, (6000, 3)) / 8
    for below in values.sum(axis=0), values.mean(axis=0):
        assert_dataset_equal(
            read_dataset(make_source([FEATURES, *values.tolist(), below.tolist()])), values, names=None
        )


def test_shares_below_total_are_excluded(make_source):
    assert_dataset_equal(read_dataset(make_source([*CLEAN, ["合计", *SUMS], ["占比", 0.1, 0.8, 0.1]])))


def test_design_center_point_is_kept(make_source):
    design = [[10, 0.1, 5], [20, 0.1, 7], [10, 0.4, 7], [20, 0.4, 5], [15, 0.25, 6]]
    assert_dataset_equal(read_dataset(make_source([FEATURES, *design])), design, names=None)


def test_total_below_serial_numbers_is_excluded(make_source):
    rows = insert_column("序号", range(1, 7), index=0)
    assert_dataset_equal(read_dataset(make_source([*rows, ["合计", None, *SUMS]])))
    assert_dataset_equal(read_dataset(make_source([*rows, [7, "Total", *SUMS]])))


@pytest.mark.parametrize("index", [2, 4, 7])
@pytest.mark.parametrize("name", ["Total", "Total SA", "Max", "Mean Machine"])
def test_sample_with_summary_name_is_kept(make_source, name, index):
    rows = replace_cell(f"A{index}", name)
    assert_dataset_equal(read_dataset(make_source(rows)), names=[row[0] for row in rows[1:]])


@pytest.mark.parametrize("total", [["Total", *SUMS], ["Average", *MEANS], [None, *SUMS]], ids=str)
def test_total_includes_samples_with_summary_names(make_source, total):
    rows = replace_cell("A4", "Total SA", replace_cell("A5", "Max"))
    assert_dataset_equal(read_dataset(make_source([*rows, total])), names=[row[0] for row in rows[1:]])
    assert_dataset_equal(read_dataset(make_source([*insert_column("side", "NSNWSW", 1), [total[0], None, *total[1:]]])))


@pytest.mark.parametrize("count", [199, 200])
def test_grade_named_average_is_kept(make_source, count):
    answers = np.random.default_rng(0).integers(1, 6, (count, 3))
    answers[198] = 3
    grades = (["Good", "Poor", "Average", "Good"] * 50)[:count]
    rows = insert_column("grade", grades, 0, [FEATURES, *answers.tolist()])
    assert_dataset_equal(read_dataset(make_source(rows)), answers, names=grades)
    assert_dataset_equal(
        read_dataset(make_source([*rows, ["Average", *answers.mean(axis=0).tolist()]])), answers, names=grades
    )


def test_summary_rows_include_keeps_total(make_source):
    dataset = read_dataset(make_source([*CLEAN, ["Total", *SUMS]]), summary_rows="include")
    assert_dataset_equal(dataset, [*VALUES, SUMS], names=[*NAMES, "Total"])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("factor", [0.85, 1.5])
def test_mismatched_total_raises_error(make_source, factor, sign):
    rows = [[name, *row] for name, row in zip(NAMES, (sign * VALUES).tolist(), strict=True)]
    table = make_source([HEADER, *rows, ["Total", *(sign * factor * total for total in SUMS)]])
    assert_rejected(table, "ambiguous_row", "exclude_rows", "B8")


def test_stale_total_is_excluded(make_source):
    assert_dataset_equal(read_dataset(make_source([*CLEAN, ["Total", *VALUES[:3].sum(axis=0).tolist()]])))


@pytest.mark.parametrize("end", [["合计", *SUMS], ["Total", *SUMS], ["Mean", *MEANS]], ids=str)
def test_unknown_row_below_summary_raises_error(make_source, end):
    assert "Target" in assert_rejected(
        make_source([*CLEAN, end, ["Target", 90, 3000, 15]]), "ambiguous_row", "exclude_rows", "B9"
    )


def test_small_last_group_is_kept(make_source):
    rows = [*CLEAN[:5], ["小计", *VALUES[:4].sum(axis=0).tolist()], *CLEAN[5:]]
    assert_dataset_equal(read_dataset(make_source([*rows, ["小计", *VALUES[4:].sum(axis=0).tolist()]])))
    assert_dataset_equal(read_dataset(make_source([*rows, ["合计", *SUMS]])))


def test_province_total_above_cities_is_excluded(make_source):
    assert_dataset_equal(
        read_dataset(make_source([HEADER, ["江苏省", *(round(1.02 * total, 1) for total in SUMS)], *BODY]))
    )


@pytest.mark.parametrize("index", [1, 4])
@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        *((heading, VALUES.sum(axis=1)) for heading in ("Grand Total", "Total", "All", "合计", "总分")),
        ("Average", VALUES.mean(axis=1).round(1)),
        ("平均分", VALUES.mean(axis=1)),
        ("名次", np.array([4, 5, 1, 2, 6, 2])),
    ],
    ids=str,
)
def test_derived_column_is_excluded_unless_requested(make_source, heading, cells, index):
    table = make_source(insert_column(heading, cells.tolist(), index))
    assert_dataset_equal(read_dataset(table))
    assert f"ranks of the rows: {heading}" in join_notes(read_dataset(table))
    np.testing.assert_allclose(read_dataset(table, features=f"mass, {heading}").values[:, 1], cells)


def test_overall_rating_is_feature(make_source):
    answers = [[1, 2, 1, 1], [5, 4, 5, 5], [3, 3, 4, 3], [2, 2, 3, 2], [4, 4, 3, 4], [5, 5, 4, 5]]
    assert read_dataset(make_source([["Taste", "Price", "Service", "Overall"], *answers])).values.tolist() == answers


def test_grade_sheet_summaries_are_excluded(make_source):
    rows = insert_column("小计", VALUES[:, :2].sum(axis=1).tolist(), 3)
    rows = insert_column(
        "年级排名", [40, 95, 3, 17, 210, 8], 6, insert_column("总分", VALUES.sum(axis=1).tolist(), 5, rows)
    )
    assert_dataset_equal(
        read_dataset(make_source([rows[0], ["满分", 50, 800, 850, 5, 855], *rows[1:], ["及格率", 0.5, 0.8, None, 0.7]]))
    )
