"""Published ratings and text examples, through the formulas and the command line."""

import csv
import runpy

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import xl_tsvd
from tests.udfs.examples import COSINES, FILMS, RATINGS, TITLES, extract_numbers
from xl_tsvd import udfs
from xl_tsvd.cli import main

STARS = np.nan_to_num(extract_numbers(RATINGS))
LONG = [["Viewer", "Film", "Stars"]] + [
    [row[0], film, stars] for row in RATINGS[1:] for film, stars in zip(FILMS, row[1:], strict=True) if stars
]
ROWS_BY_LAYOUT = {"ratings": RATINGS, "long": LONG}
EXPECTED_SCORES = dict(zip(FILMS, [1.6608628, 1.6484846, 1.6608628, -0.1869253, -0.1869253], strict=True))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_csv(rows, name="data.csv"):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return name


def read_sheets(path="out/tsvd_results.xlsx"):
    return pd.read_excel(path, sheet_name=None, index_col=0)


def run_command(*arguments):
    assert main([*arguments, "--out=out"]) == 0
    return read_sheets()


@pytest.mark.parametrize("layout", ROWS_BY_LAYOUT)
def test_cli_ratings_match_published_values(layout):
    new = [["Viewer", *FILMS], ["Quincy", 5, 0, 0, 0, 0]] if layout == "ratings" else [["Quincy", "Matrix", 5]]
    book = run_command(
        "run", write_csv(ROWS_BY_LAYOUT[layout]), f"--layout={layout}", "-k=3", "--new-rows", write_csv(new, "new.csv")
    )
    variance = book["ExplainedVariance"]
    assert_allclose(variance["Singular value"], [12.4810147, 9.5086141, 1.3455597], atol=1e-7)
    assert_allclose(
        variance[["Explained variance ratio", "Energy ratio"]][:2], [[0.455, 0.628], [0.531, 0.365]], atol=5e-4
    )
    components = book["Components"].T if layout == "long" else book["Components"]
    assert dict(book["NewRows"].iloc[0, :2] @ components[:2]) == pytest.approx(EXPECTED_SCORES)
    assert book["RawData"].shape == (len(ROWS_BY_LAYOUT[layout]) - 1, len(ROWS_BY_LAYOUT[layout][0]) - 1)


@pytest.mark.parametrize("layout", ROWS_BY_LAYOUT)
def test_formula_ratings_match_published_values(layout):
    options = f"layout={layout}"
    assert_allclose(
        extract_numbers(udfs.TSVD_VARIANCE(ROWS_BY_LAYOUT[layout], 3, options))[:, 2],
        [12.4810147, 9.5086141, 1.3455597],
    )
    actual = dict(udfs.TSVD_RECOMMEND(ROWS_BY_LAYOUT[layout], [FILMS, [5, 0, 0, 0, 0]], 2, None, options)[1:])
    assert actual == pytest.approx({film: EXPECTED_SCORES[film] for film in FILMS[1:]})


@pytest.mark.parametrize("layout", ["table", *ROWS_BY_LAYOUT])
def test_recommend_command_matches_numpy(layout):
    actual = run_command("recommend", write_csv(ROWS_BY_LAYOUT.get(layout, RATINGS)), f"--layout={layout}")[
        "Recommendations"
    ]
    axes = np.linalg.svd(STARS)[2][:2]
    users, films = np.nonzero(STARS == 0)
    expected = {
        (RATINGS[1 + u][0], FILMS[f]): STARS[u] @ axes.T @ axes[:, f] for u, f in zip(users, films, strict=True)
    }
    assert actual.set_index("Item", append=True)["Score"].to_dict() == pytest.approx(expected)
    assert actual.loc["Jenny", "Item"].tolist() == ["Alien", "Matrix", "Star Wars"]


def test_cli_text_matches_published_values():
    arguments = "run", write_csv(TITLES), "--layout=text", "--weighting=counts", "-k=4"
    book = run_command(*arguments, "--new-rows", write_csv([["human computer"]], "new.csv"))
    assert_allclose(book["ExplainedVariance"]["Singular value"], [3.34, 2.54, 2.35, 1.64], atol=5e-3)
    documents, (query,) = (book[name][["TSVD1", "TSVD2"]].to_numpy() for name in ("Embedding", "NewRows"))
    assert_allclose(documents @ query / np.hypot(*documents.T) / np.hypot(*query), COSINES, atol=1e-6)
    assert book["Topics"]["Term"].iloc[[0, 10]].tolist() == ["system", "graph"]


def test_formula_text_matches_published_values():
    actual = udfs.TSVD_SIMILAR(TITLES, "Human computer interaction", 2, None, "layout=text; weighting=counts")
    expected = {title: cosine for (title,), cosine in zip(TITLES[1:], COSINES, strict=True)}
    assert {title: cosine for _, cosine, title in actual[1:]} == pytest.approx(expected, abs=1e-6)


def test_cli_cur_reconstructs_long_input():
    rows = [row for row in LONG if row[:2] not in (["Jill", "Alien"], ["Jane", "Alien"])]
    book = run_command("run", write_csv(rows), "--layout=long", "--method=cur")
    expected = pd.DataFrame(rows[1:]).pivot(index=0, columns=1, values=2).fillna(0)
    assert_allclose((book["C"] @ book["U"] @ book["R"].T).loc[expected.index, expected.columns], expected, atol=1e-12)


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(("sample", "sheet"), [("ratings", "Recommendations"), ("text", "Topics")])
def test_demo_matches_repro_script(sample, sheet, lang, tmp_path):
    book = run_command("demo", f"--sample={sample}", f"--lang={lang}")
    runpy.run_path(next((tmp_path / "out").glob("repro_*.py")))
    pd.testing.assert_frame_equal(read_sheets("out/repro_results.xlsx")[sheet], book[sheet])


@pytest.mark.parametrize(
    ("rows", "layout"),
    [
        ([*LONG, ["Joe", "Alien", 1], ["Total", None, 65]], "long"),
        ([[1, 1, 5, 881250949], [1, 2, 3, 881250950], [2, 1, 4, 881250951], [3, 3, 1, 881250952]], "long"),
        ([*TITLES[1:4], [None], *TITLES[4:]], "text"),
        (pd.DataFrame({"said": ["red tea", None, "green tea", "red jam", None]}), "text"),
    ],
)
def test_saved_result_matches_repro_script(rows, layout):
    xl_tsvd.fit(rows, layout=layout).save("out")
    runpy.run_path("out/repro_tsvd.py")
    for name in "Embedding", "Components", "ExplainedVariance":
        actual = read_sheets("out/repro_results.xlsx")[name]
        pd.testing.assert_frame_equal(actual, read_sheets()[name], rtol=1e-7, atol=1e-12)


def test_recommend_in_place_adds_sheets():
    book = openpyxl.Workbook()
    for row in RATINGS:
        book.active.append(row)
    book.save("data.xlsx")
    for _ in range(2):
        assert main(["recommend", "data.xlsx", "--in-place", "--top=1"]) == 0
    assert set(read_sheets("data.xlsx")) == {"Sheet", "Recommendations", "Metrics", "Parameters"}
    assert len(read_sheets("data.xlsx")["Recommendations"]) == 7


def test_csv_values_are_numeric_in_raw_data():
    assert main(["run", write_csv(LONG[1:]), "--layout=long", "--out=out"]) == 0
    rows = openpyxl.load_workbook("out/tsvd_results.xlsx")["RawData"].iter_rows(min_row=2, values_only=True)
    assert list(map(list, rows)) == LONG[1:]
