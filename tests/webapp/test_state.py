"""The page's logic, without a browser."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from xl_tsvd import service
from xl_tsvd.config.options import parse_option_text, resolve_settings
from xl_tsvd.data.grid import Grid
from xl_tsvd.i18n import ignore_progress
from xl_tsvd.report.chart import Scatter
from xl_tsvd.report.table import Column
from xl_tsvd.webapp.echarts import build_chart_options, select_visible_points
from xl_tsvd.webapp.equivalents import format_formula, has_equivalent_formula, quote_for_powershell
from xl_tsvd.webapp.purposes import PURPOSES
from xl_tsvd.webapp.roles import build_role_options, build_row_options
from xl_tsvd.webapp.session import Session, compute_outcome
from xl_tsvd.webapp.sources import PageInput, load_sample_input
from xl_tsvd.webapp.tables_view import compute_row_order


def create_session(sample_key="table"):
    session = Session("en", Path())
    session.set_input(load_sample_input(sample_key, "en"))
    return session


def describe_session(session):
    return service.describe_table(session.input.table, session.resolve_settings())


@pytest.mark.parametrize("key", sorted(PURPOSES.keys() - {"compare"}))
def test_each_purpose_runs_after_any_other(key):
    session = create_session({"topics": "text", "recommend": "ratings"}.get(key, "table"))
    for previous_key in PURPOSES:
        session.select_purpose(previous_key)
        session.select_purpose(key)
        assert session.get_purpose() == key
    outcome = compute_outcome(session.job, session.input.table, session.resolve_settings(), ignore_progress)
    assert outcome.report.tables
    assert None not in outcome.chart_options


def test_hidden_option_is_ignored_and_then_restored():
    session = create_session()
    session.update_options({"method": "tsvd", "rotation": "varimax"})
    assert "rotation" not in {parameter.key for parameter in session.resolve_settings().values}
    session.update_options({"method": "pca"})
    assert "varimax" in session.resolve_settings().values.values()


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sets(st.integers(2, 5), min_size=1), st.sampled_from(["feature", "ignored"])), max_size=4))
def test_role_changes_affect_only_the_selection(changes):
    session = create_session()
    expected_roles = [column.role for column in describe_session(session).columns]
    for selected, role in changes:
        columns = describe_session(session).columns
        session.update_options(build_role_options(columns, selected, role, session.resolve_settings()))
        expected_roles = [role if index in selected else value for index, value in enumerate(expected_roles)]
        assert [column.role for column in describe_session(session).columns] == expected_roles


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sets(st.integers(14, 21), min_size=1), st.booleans()), max_size=4))
def test_row_changes_affect_only_the_selection(changes):
    values = np.random.default_rng(0).normal(20, 3, (20, 3)).round(2)
    rows = [["Name", "a", "b", "c"], *([f"S{index}x", *row] for index, row in enumerate(values.tolist()))]
    grid = Grid.from_rows([*rows, ["Total", *values.sum(axis=0).tolist()]], top=3)
    table, options, expected_rows = service.InputTable(grid), {}, set(range(1, 21))
    for selected, is_included in changes:
        current = resolve_settings(options)
        options |= build_row_options(service.describe_table(table, current), selected, is_included, current)
        expected_rows = expected_rows | selected if is_included else expected_rows - selected
        assert set(service.describe_table(table, resolve_settings(options)).rows.tolist()) == expected_rows


def test_long_options_are_split_into_literals_that_excel_accepts():
    names = ", ".join(f"column {number}" for number in range(60))
    formula = format_formula(Grid(np.zeros((2, 2)), sheet="It's", top=1), resolve_settings({"features": names}))
    literals = re.findall(r'"([^"]*)"', formula)
    assert formula.startswith("=TSVD_EMBED('It''s'!A2:B3, , ")
    assert max(map(len, literals)) <= 255
    assert parse_option_text("".join(literals)) == {"features": names}


def test_column_name_cannot_add_an_option_or_a_command():
    formula = format_formula(Grid(np.zeros((2, 2))), resolve_settings({"group_col": 'a"; k=3'}))
    assert formula == '=TSVD_EMBED(A1:B2, , {"group_col","a""; k=3"})'
    assert quote_for_powershell("--group-col=$a'’;b") == "'--group-col=$a''’’;b'"


def test_blanks_sort_last_in_both_directions():
    column = Column("x", ["b", None, 10.0, "A", 9.0])
    assert compute_row_order(column, 0, False, "en").tolist() == [4, 2, 3, 0, 1]
    assert compute_row_order(column, 0, True, "en").tolist() == [0, 3, 2, 4, 1]


def test_thinning_keeps_a_near_point_of_the_same_group_for_every_sample():
    points = np.random.default_rng(0).normal(size=(50_000, 2))
    codes = np.arange(len(points)) % 2
    kept = select_visible_points(points, codes)
    assert len(kept) < len(points) / 2
    for code in (0, 1):
        distances, _ = KDTree(points[kept[codes[kept] == code]]).query(points[codes == code])
        assert distances.max() < np.ptp(points) / 100


def test_unknown_plot_type_has_no_options():
    assert build_chart_options(object(), "en") is None


def test_scatter_shows_the_hotelling_limit_and_only_the_requested_labels():
    points = np.random.default_rng(0).normal(size=(100, 2))
    plot = Scatter(points, ["PC1", "PC2"], ["outlier", *[""] * 99], label_all=True, show_hotelling=True)
    samples, ellipse = build_chart_options(plot, "en")["series"]
    assert ellipse["type"] == "line"
    assert '["outlier", "", ' in samples["label"][":formatter"]
    assert '["outlier", "#2", ' in samples["tooltip"][":formatter"]


@pytest.mark.parametrize(
    ("layout", "hidden_rows", "has_several_areas", "expected"),
    [
        ("table", None, False, True),
        ("table", np.arange(5) == 2, False, False),
        ("table", None, True, False),
        ("correlation", None, False, False),
    ],
)
def test_formula_is_offered_only_if_it_returns_the_same_scores(layout, hidden_rows, has_several_areas, expected):
    correlations = np.corrcoef(np.random.default_rng(0).normal(size=(4, 30))).tolist()
    grid = Grid.from_rows([[None, *"abcd"], *([name, *row] for name, row in zip("abcd", correlations, strict=True))])
    table = service.InputTable(replace(grid, hidden_rows=hidden_rows))
    options = {"features": "a:d"} if layout == "table" else {"layout": layout}
    report = service.run_job("run", table, resolve_settings({"method": "pca", **options}))
    assert has_equivalent_formula(PageInput("", table, has_several_areas=has_several_areas), report) == expected
