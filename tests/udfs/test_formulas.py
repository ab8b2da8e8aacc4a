from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import xl_tsvd
from tests.udfs.examples import (
    COSINES,
    FILMS,
    HEADER,
    LABELS,
    NEW_VIEWER,
    RATINGS,
    SCALED,
    TABLE,
    TITLES,
    VALUES,
    compute_axes,
    compute_scores,
    extract_numbers,
)
from tests.wine.vba import pack_range
from xl_tsvd import service, udfs
from xl_tsvd.config.methods import METHODS
from xl_tsvd.datatypes import CellError
from xl_tsvd.excel.boundary import OMITTED_ARGUMENT
from xl_tsvd.udfs import TSVD_EMBED
from xl_tsvd.worksheets import parameters


def get_error_message(result):
    ((error, message),) = result
    assert error == CellError("#VALUE!")
    assert "\n" not in message
    return message


def test_embed_preserves_header_and_labels():
    result = TSVD_EMBED(TABLE, 2)
    assert result[0] == ["名称", "TSVD1", "TSVD2"]
    assert [row[0] for row in result[1:]] == LABELS
    assert_allclose(extract_numbers(result), compute_scores())


def test_embed_of_numbers_returns_only_numbers():
    assert_allclose(TSVD_EMBED(VALUES.tolist()), compute_scores())
    assert_allclose(TSVD_EMBED(VALUES), compute_scores())


def test_embed_accepts_header_or_labels_alone():
    header, *rows = TSVD_EMBED([row[1:] for row in TABLE])
    assert header == ["TSVD1", "TSVD2"]
    assert_allclose(rows, compute_scores())
    assert TSVD_EMBED(TABLE[1:]) == TSVD_EMBED(TABLE)[1:]


@given(st.lists(st.integers(0, len(TABLE)), max_size=4), st.sampled_from([udfs.TSVD_EMBED, udfs.TSVD_RECONSTRUCT]))
def test_blank_rows_stay_blank(indices, formula):
    table, expected = list(TABLE), formula(TABLE)
    for index in indices:
        table.insert(index, [None] * 5)
        expected.insert(index, [None] * len(expected[0]))
    result = formula(pack_range(table))
    assert len(result) == len(expected)
    for row, expected_row in zip(result, expected, strict=True):
        assert row == pytest.approx(expected_row)


def test_excluded_rows_keep_alignment():
    table = [["Survey of 2020", *[None] * 4], *TABLE, ["odd", 1.0, None, 2.0, 3.0]]
    result = TSVD_EMBED(table, None, "missing=drop")
    assert result[0] == result[-1] == [None] * 3
    assert_allclose(extract_numbers(result[1:-1]), compute_scores())


def test_whole_column_range_is_trimmed():
    result = TSVD_EMBED(pack_range([[None] * 5, *TABLE, *[[None] * 5] * 30], reaches_last_row=True))
    assert len(result) == 1 + len(TABLE)
    assert_allclose(extract_numbers(result[1:]), compute_scores())


def test_time_and_code_formats_exclude_columns():
    table = [["股票", *HEADER[1:], "start"], *([7.0 + 3 * n, *row, n / 24] for n, row in enumerate(VALUES.tolist()))]
    result = TSVD_EMBED(pack_range(table, formats={0: "000000", 1: "0.00%", 2: "G/通用格式", 5: "h:mm"}))
    assert [row[0] for row in result[:3]] == ["股票", "000007", "000010"]
    assert_allclose(extract_numbers(result), compute_scores())


def test_components_variance_and_metrics_match_numpy():
    components = udfs.TSVD_COMPONENTS(TABLE, 3)
    assert components[0][1:] == HEADER[1:]
    assert_allclose(extract_numbers(components), compute_axes(k=3))
    variance = extract_numbers(udfs.TSVD_VARIANCE(TABLE, 3))
    assert_allclose(variance[:, 0], compute_scores(k=3).var(axis=0) / 4)
    assert_allclose(variance[:, 2], np.linalg.svd(SCALED, compute_uv=False)[:3])
    assert "表 1!C5:G17" in [value for _, value in udfs.TSVD_METRICS(pack_range(TABLE, "表 1", 5, 3))]


def test_table_name_is_normalized():
    assert udfs.TSVD_TABLE(TABLE, " explainedvariance", 3) == udfs.TSVD_VARIANCE(TABLE, 3)
    assert udfs.TSVD_TABLE(TABLE[1:], "Embedding") == TSVD_EMBED(TABLE[1:])


@pytest.mark.parametrize(("share", "fraction"), [(0.5, 0.5), ("80%", 0.8), (95, 0.95), (1, 1 - 1e-9)])
def test_dimensions_reach_requested_share(share, fraction):
    expected = 1 + np.searchsorted(np.cumsum(compute_scores(k=4).var(axis=0) / 4), fraction)
    assert udfs.TSVD_DIMENSIONS(TABLE, share) == [[expected]]
    assert len(TSVD_EMBED(VALUES, fraction)[0]) == expected


def test_reconstruct_returns_original_units():
    result = udfs.TSVD_RECONSTRUCT(TABLE, 2)
    assert result[0] == HEADER
    assert_allclose(
        extract_numbers(result), compute_scores() @ compute_axes() * VALUES.std(axis=0) + VALUES.mean(axis=0)
    )


def test_transform_uses_training_scaling_and_aligns_rows():
    new = VALUES[:2] * 3
    expected = (new - VALUES.mean(axis=0)) / VALUES.std(axis=0) @ compute_axes().T
    assert_allclose(udfs.TSVD_TRANSFORM(TABLE, new.tolist()), expected)
    assert_allclose(udfs.TSVD_TRANSFORM(TABLE, new[0].tolist()), expected[:1])
    shuffled = [["名称", *HEADER[:0:-1]], ["x", *new[0, ::-1].tolist()], [None] * 5, ["y", *new[1, ::-1].tolist()]]
    header, x, blank, y = udfs.TSVD_TRANSFORM(TABLE, shuffled)
    assert (header, x[0], blank, y[0]) == (["名称", "TSVD1", "TSVD2"], "x", [None] * 3, "y")
    assert_allclose([x[1:], y[1:]], expected)


def test_ratings_match_published_values():
    variance = extract_numbers(udfs.TSVD_VARIANCE(RATINGS, 3, "layout=ratings"))
    assert_allclose(variance[:, 2], [12.4810147, 9.5086141, 1.3455597], atol=1e-7)
    assert_allclose(variance[:2, [0, 3]].T, [[0.455, 0.531], [0.628, 0.365]], atol=5e-4)
    predicted = {row[-2]: row[-1] for row in udfs.TSVD_RECOMMEND(RATINGS, NEW_VIEWER, 2)[1:]}
    assert predicted == pytest.approx(dict(zip(FILMS[1:], [1.6484846, 1.6608628, -0.1869253, -0.1869253], strict=True)))
    assert list(predicted)[:2] == ["Star Wars", "Alien"]


def test_long_layout_gives_same_recommendations():
    long = [[row[0], film, stars] for row in RATINGS[1:] for film, stars in zip(FILMS, row[1:], strict=True) if stars]
    (_, expected) = udfs.TSVD_RECOMMEND(RATINGS, "Jenny", 2, 1)
    (_, actual) = udfs.TSVD_RECOMMEND([["Viewer", "Film", "Stars"], *long], "Jenny", 2, 1, "layout=long")
    assert "Alien" in expected
    assert actual == pytest.approx(expected)


def test_who_accepts_numeric_label():
    numbered = [["id", *FILMS], *([101.0 + index, *row[1:]] for index, row in enumerate(RATINGS[1:]))]
    assert udfs.TSVD_RECOMMEND(numbered, pack_range([[106.0]]))[1] == udfs.TSVD_RECOMMEND(RATINGS, "Jenny")[1]


def test_who_accepts_date_label():
    dated = [["day", *FILMS], *([datetime(2020, 1, day), *row[1:]] for day, row in enumerate(RATINGS[1:], 1))]
    assert udfs.TSVD_RECOMMEND(dated, pack_range([[datetime(2020, 1, 6)]])) == udfs.TSVD_RECOMMEND(RATINGS, "Jenny")


def test_empty_document_stays_blank():
    result = TSVD_EMBED(pack_range([*TITLES[:3], [None], *TITLES[3:]]), 2, "layout=text; weighting=counts")
    assert result.pop(3) == [None, None]
    assert_allclose(result[1:], TSVD_EMBED(TITLES, 2, "layout=text; weighting=counts")[1:])


def test_text_matches_published_values():
    options = "layout=text; weighting=counts"
    assert_allclose(extract_numbers(udfs.TSVD_VARIANCE(TITLES, 4, options))[:, 2], [3.34, 2.54, 2.35, 1.64], atol=5e-3)
    header, *rows = udfs.TSVD_SIMILAR(TITLES, "human computer", 2, None, options)
    assert_allclose([row[header.index("Cosine")] for row in rows], sorted(COSINES, reverse=True), atol=1e-6)
    assert len(TSVD_EMBED(TITLES, 2, options)) == len(TITLES)


def test_score_table_omits_input_area():
    rows = udfs.TSVD_TABLE(TABLE, "Score")
    assert rows[0] == ["Model", *TABLE[0][1:]]
    assert_allclose(extract_numbers(rows), [VALUES.mean(axis=0), VALUES.std(axis=0), *compute_axes()])


def test_eigen_solves_only_symmetric_matrix():
    assert_allclose(
        extract_numbers(udfs.TSVD_EIGEN([[3, 2], [2, 6]])), np.array([[7, 1, 2], [2, 2, -1]]) / [1, 5**0.5, 5**0.5]
    )
    assert "symmetric" in get_error_message(udfs.TSVD_EIGEN([[3, 2], [1, 6]]))


@pytest.mark.parametrize(
    "method", [key for key, method in METHODS.items() if method.has_embed_formula and key != "tsvd"]
)
def test_method_formula_overrides_method_option(method):
    table = [[*row, group] for row, group in zip(TABLE, ["kind", *"abc" * 4], strict=True)]
    if METHODS[method].input_type != "numbers":
        table = [[int(cell * 7) % 4 + 1 if isinstance(cell, float) else cell for cell in row] for row in table]
    result = getattr(udfs, f"{method.upper()}_EMBED")(table, 2, "method=cur; k=1; group_col=kind; distance=manhattan")
    expected = xl_tsvd.fit(table, method=method, group_col="kind", n_components=2, distance="manhattan").embedding
    assert_allclose([row[1:3] for row in result[1:]], expected)


def test_tsvd_formula_uses_method_option():
    assert TSVD_EMBED(TABLE, 2, "method=pca") == udfs.PCA_EMBED(TABLE, 2)


@pytest.mark.parametrize(
    "options",
    [
        "normalize=none; k=3",
        " Normalize ＝ NONE；n_components=3；",
        [["normalize", "none"], [None, None], ["n_components", 3.0], ["features", None]],
        [["normalize=none"], [None], ["k=3"]],
        [["normalize=none", "k=3"]],
        [["normalize=none", None], ["k", 3.0], [" ", " "]],
        [[None, "normalize", "none", None], [None, "k", 3.0, None], [None, "features", None, None]],
        [["参数", "取值", "说明"], ["normalize", "none", "help"], ["k", "3", "help"]],
        pack_range([["normalize=none; k=3"]]),
    ],
)
def test_options_accept_text_or_cells_and_k_overrides(options):
    assert_allclose(extract_numbers(TSVD_EMBED(TABLE, OMITTED_ARGUMENT, options)), compute_scores(VALUES, 3))
    assert_allclose(extract_numbers(TSVD_EMBED(TABLE, pack_range([[None]]), options)), compute_scores(VALUES, 3))
    assert_allclose(extract_numbers(TSVD_EMBED(TABLE, pack_range([[1.0]]), options)), compute_scores(VALUES, 1))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_default_parameters_sheet_has_no_effect(lang):
    table = parameters.build_parameters_sheet(lang).table
    for rows in ([table.headings, *table.to_rows()], [row[:2] for row in table.to_rows()]):
        assert TSVD_EMBED(TABLE, None, rows) == TSVD_EMBED(TABLE)
        assert udfs.TSVD_RECOMMEND(RATINGS, "Jill", None, None, rows) == udfs.TSVD_RECOMMEND(RATINGS, "Jill")


@pytest.mark.parametrize(
    ("name", "arguments", "code", "fragment"),
    [
        ("EMBED", (TABLE, 9), "too_many_components", "9"),
        ("EMBED", (TABLE, [[1, 2]]), "invalid_argument", "k "),
        ("EMBED", (TABLE, CellError("#REF!")), "error_cell", "#REF!"),
        ("EMBED", (TABLE, 2, "normalise=none"), "unknown_parameter", "normalize"),
        ("EMBED", (TABLE, 2, [["colour", "red"], ["normalize", "none"]]), "unknown_parameter", "colour"),
        ("EMBED", (TABLE, 2, 3), "invalid_argument", "key=value"),
        ("EMBED", (TABLE, 1, [["features", "width", "depth"]]), "invalid_argument", "features, width, depth"),
        (
            "EMBED",
            (TABLE, 2, [["method", "pca", "normalize", "none"]]),
            "invalid_argument",
            "method, pca, normalize, none",
        ),
        ("EMBED", (TABLE, 2, [["method", "pca", None], [None, "none", None]]), "invalid_argument", ": none"),
        ("EMBED", (TABLE, 2, [["k=1", None], ["k", 3.0]]), "invalid_value", "k"),
        ("EMBED", (CellError("#NAME?"),), "error_cell", "#NAME?"),
        ("EMBED", ("A1:E13",), "invalid_range", "data"),
        ("EIGEN", (CellError("#REF!"),), "error_cell", "matrix"),
        ("TRANSFORM", (TABLE, CellError("#CALC!")), "error_cell", "new_rows"),
        ("EMBED", (TABLE, 2, CellError("#NAME?")), "error_cell", "options"),
        ("EMBED", (TABLE, 9, "lang=zh"), "too_many_components", "应"),
        ("EMBED", (TABLE, [[1, 2]], "lang=zh"), "invalid_argument", "单个值"),
        (
            "EMBED",
            (pack_range([*TABLE, ["x", 1.0, CellError("#DIV/0!"), 2.0, 3.0]], row=5, column=3),),
            "error_cell",
            "E18",
        ),
        ("EMBED", (pack_range(TABLE, area_count=2),), "invalid_range", "features="),
        ("EMBED", ((pack_range([[1.0]])[0], ("Data", 1, 1, 1_000_000, 702, 1, False), None),), "limit_exceeded", "702"),
        ("TABLE", (TABLE, "Nothing"), "unknown_table", "Components"),
        ("TABLE", (TABLE, None), "missing_value", "name"),
        ("DIMENSIONS", (TABLE, 150), "invalid_value", "share"),
        ("RECOMMEND", (RATINGS, "Nobody"), "unknown_row", "Nobody"),
        ("SIMILAR", (RATINGS, "Joe", 2, 0), "invalid_value", "top"),
    ],
)
def test_invalid_input_returns_error_cell_and_message(name, arguments, code, fragment):
    formula = getattr(udfs, f"TSVD_{name}")
    assert fragment in get_error_message(formula(*arguments))
    with pytest.raises(xl_tsvd.InputError) as caught:
        formula.__wrapped__(*arguments)
    assert caught.value.code == code


@pytest.mark.parametrize("data", [None, [], "text", pack_range([[None, None]], reaches_last_row=True)])
def test_empty_data_returns_input_error(data):
    assert "unexpectedly" not in get_error_message(TSVD_EMBED(data))


def test_unexpected_exception_returns_one_line(monkeypatch):
    monkeypatch.setattr(service, "fit_model", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in get_error_message(TSVD_EMBED([[1.0, 2.0], [7.0, 7.5]]))
