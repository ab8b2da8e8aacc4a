"""The tables, text and references of report.docx."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from openxml_audit import OpenXmlValidator
from PIL import Image
from scipy import stats

import xl_tsvd
from tests.io.docx.reading import NAMESPACES, find_all, get_text, read_paragraphs, read_part, read_tables
from xl_tsvd import plotting
from xl_tsvd.config.methods import METHODS
from xl_tsvd.io.docx.markup import format_table
from xl_tsvd.report.paper.document import TEXT_WIDTH, Label
from xl_tsvd.report.paper.literature import CITATIONS
from xl_tsvd.report.paper.table_layout import format_decimal, lay_out_table
from xl_tsvd.report.sections import CaptionedTable
from xl_tsvd.report.table import INTEGER, NUMBER, P_VALUE, PERCENT, Column, NumberBlock, Table

ITEMS = ["a1", "b1", "a2", "b2", "a3", "b3"]


def create_survey(row_count=40):
    """Return ratings from 1 to 7 on two factors, which have alternate items."""
    rng = np.random.default_rng(0)
    values = np.tile(rng.normal(size=(row_count, 2)) * [1.5, 1.1], 3) + 0.6 * rng.normal(size=(row_count, 6))
    return pd.DataFrame((values + 4).round().clip(1, 7), columns=ITEMS)


def parse_numbers(rows, columns):
    return np.array([[float(cell.replace("−", "-").rstrip("%") or "nan") for cell in row[columns]] for row in rows])


@pytest.fixture
def save_report(tmp_path, monkeypatch):
    """Charts are rendered as one pixel, for speed."""
    Image.new("RGB", (1, 1)).save(png := io.BytesIO(), "png")
    monkeypatch.setattr(plotting, "render_chart", lambda *_: png.getvalue())
    return lambda data, **options: xl_tsvd.fit(data, **{"lang": "en"} | options).save_report(tmp_path)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_referenced_exhibits_and_literature(save_report, method):
    data = create_survey().assign(Kind=["x", "y", "z", "w"] * 10)
    path = save_report(data, method=method, group_col="Kind")
    captions, text = read_paragraphs(path, "Caption"), " ".join(read_paragraphs(path, "BodyText"))
    for kind in ("Table", "Figure"):
        labels = [caption.partition(".")[0] for caption in captions if caption.startswith(kind)]
        assert labels == [f"{kind} {number}" for number in range(1, len(labels) + 1)] != []
        assert re.findall(rf"{kind} \d+", text) == labels
    assert not [caption for caption in captions if "Result table" in caption]
    root = read_part(path)
    targets = [field.split()[1] for field in find_all(root, "//@w:instr") if field.startswith("REF")]
    assert sorted(targets) == sorted(find_all(root, "//w:bookmarkStart/@w:name"))
    references = read_paragraphs(path, "Bibliography")
    assert all(any(work.title in reference for reference in references) for work in CITATIONS[method][1])
    assert {re.search(r"\((\d{4})\)", reference)[1] for reference in references} == set(
        re.findall(r", (\d{4})[;)]", text)
    )
    results = xl_tsvd.fit(data, method=method, group_col="Kind", lang="en").table("Summary").iloc[1, 1]
    assert [sentence for sentence in results.split(". ") if sentence not in text] == []


def test_pca_tables_match_numpy(save_report):
    data = create_survey()
    tables = read_tables(save_report(data, method="pca", rotation="varimax"))
    descriptives = data.describe().loc[["count", "min", "max", "mean", "std"]].T
    assert parse_numbers(tables["Descriptive statistics of the features"][1:], slice(1, None)) == pytest.approx(
        descriptives.to_numpy(), abs=5.1e-4
    )
    eigenvalues, vectors = (array[..., ::-1] for array in np.linalg.eigh(data.corr()))
    chi_square = -(39 - 17 / 6) * np.log(eigenvalues).sum()
    assert stats.chi2.sf(chi_square, 15) < 0.001
    assert [row[2] for row in tables["KMO measure and Bartlett's test"][2:]] == [f"{chi_square:.3f}", "15", "< 0.001"]
    spanners, _, *rows = tables["Total variance explained"]
    assert [heading.split()[0] for heading in spanners] == ["Component", "Initial", "Extraction", "Rotation"]
    variance = parse_numbers(rows, slice(1, None))
    expected = np.column_stack([eigenvalues, eigenvalues / 0.06, eigenvalues.cumsum() / 0.06])
    assert variance[:, :3] == pytest.approx(expected, abs=5.1e-4)
    assert variance[:2, 3:6] == pytest.approx(expected[:2], abs=5.1e-4)
    assert variance[1, 8] == variance[1, 5]
    assert np.isnan(variance[2:, 3:]).all()
    communalities = parse_numbers(tables["Communalities"][1:], slice(2, 3)).ravel()
    assert communalities == pytest.approx(vectors[:, :2] ** 2 @ eigenvalues[:2], abs=5.1e-4)
    loadings = tables["Rotated component matrix"][2:]
    assert [(row[0][0], bool(row[1]), bool(row[2])) for row in loadings] == [("a", True, False)] * 3 + [
        ("b", False, True)
    ] * 3
    items = data[["a1", "a2", "a3"]]
    alpha = 1.5 * (1 - items.var().sum() / items.sum(axis=1).var())
    assert tables["Reliability and convergent validity"][2][:3] == ["RC1", "3", f"{alpha:.3f}"]


def test_oblique_factors_have_pattern_and_correlations(save_report):
    options = {"method": "fa", "rotation": "promax", "extraction": "ml", "min_loading": 0, "sort_loadings": "no"}
    path, result = save_report(create_survey(), **options), xl_tsvd.fit(create_survey(), **options)
    tables = read_tables(path)
    assert parse_numbers(tables["Pattern matrix"][2:], slice(1, 3)) == pytest.approx(result.components.T, abs=5.1e-4)
    assert "Factor correlation matrix" in tables
    authors = {reference.partition(",")[0] for reference in read_paragraphs(path, "Bibliography")}
    assert {"Hendrickson", "Jöreskog", "Cronbach"} <= authors
    assert not {"Jennrich", "Horn", "Hotelling"} & authors


def test_ranking_is_sorted_and_cited_in_chinese(save_report):
    path = save_report(create_survey(), method="pca", ranking="topsis", lang="zh")
    tables = read_tables(path)
    assert parse_numbers(tables["综合得分的权重"][1:], slice(1, 2)).sum() == pytest.approx(100, abs=0.03)
    scores = parse_numbers(tables["综合得分及排名"][1:], slice(1, 2)).ravel().tolist()
    assert len(scores) == 40
    assert scores == sorted(scores, reverse=True)
    references = read_paragraphs(path, "Bibliography")
    assert references[3] == (
        "[4] BARTLETT M S. Tests of significance in factor analysis[J]. British Journal of Statistical Psychology, "
        "1950, 3(2): 77-85."
    )
    assert f"TOPSIS[{len(references)}]" in read_paragraphs(path, "BodyText")[1]
    assert "HWANG" in references[-1]


def test_long_and_wide_tables_point_to_the_workbook(save_report):
    path = save_report(np.random.default_rng(0).normal(size=(70, 60)), method="pca", n_components=15, ranking="weights")
    tables, notes = read_tables(path), " ".join(read_paragraphs(path, "TableNote"))
    assert max(map(len, tables.values())) == 22
    assert f"first {len(tables['Component score coefficients'][-1])} of 16 columns" in notes
    assert "first 20 of 70 rows are shown. All values are on the sheet Ranking" in notes
    for table in find_all(read_part(path), "//w:tbl"):
        spans = {
            sum(int(*find_all(cell, ".//w:gridSpan/@w:val") or [1]) for cell in find_all(row, "w:tc"))
            for row in find_all(table, "w:tr")
        }
        assert spans == {len(find_all(table, ".//w:gridCol"))}


def test_correlation_matrix_has_no_descriptives(save_report):
    matrix = create_survey().corr().reset_index(names="Item")
    path = save_report(matrix, method="pca", layout="correlation", rotation="oblimin")
    assert list(read_tables(path))[:2] == ["KMO measure and Bartlett's test", "Total variance explained"]
    assert not any("Bartlett" in reference for reference in read_paragraphs(path, "Bibliography"))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_document_is_valid_and_keeps_text_literal(save_report, lang):
    names = ["<w:p/>&amp;", "a\x01b", "{0} \\h", "=1+1", "two\nlines", "“产值”"]
    path = save_report(create_survey(12).set_axis(names, axis=1), method="pca", rotation="varimax", lang=lang)
    assert OpenXmlValidator().validate(path).errors == []
    descriptives = next(iter(read_tables(path).values()))
    assert [row[0] for row in descriptives[1:]] == [names[0], "a\\x01b", *names[2:4], "two lines", names[5]]
    styles = read_part(path, "word/styles.xml")
    used_styles = find_all(read_part(path), "//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val")
    assert set(used_styles) <= set(find_all(styles, "//@w:styleId"))
    assert [etree.QName(border).localname for border in find_all(styles, "//w:tblBorders/*")] == ["top", "bottom"]
    assert find_all(styles, "w:docDefaults//@w:eastAsia") == ["SimSun", "zh-CN"]


@pytest.mark.parametrize(
    ("value", "style", "expected"),
    [
        (-0.0004, NUMBER, "0.000"),
        (-1.23456, NUMBER, "−1.235"),
        (2.5e12, NUMBER, "2.500E+12"),
        (7.88e-42, P_VALUE, "< 0.001"),
        (0.0234, P_VALUE, "0.023"),
        (0.12345678, PERCENT, "12.35%"),
        (300.0, INTEGER, "300"),
    ],
)
def test_number_format(value, style, expected):
    assert format_decimal(value, style) == expected


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(), max_size=200), min_size=1, max_size=4), st.integers(1, 30), st.floats())
def test_any_table_fits_the_page_as_well_formed_xml(names, column_count, value):
    block = NumberBlock([names[-1]] * column_count, np.full((len(names), column_count), value))
    source = CaptionedTable("x", Table([Column(names[0], names), block]))
    table = lay_out_table(source, Label("Table", "Table ", 1), "en", [])
    assert sum(column.width for column in table.columns) == pytest.approx(TEXT_WIDTH)
    root = etree.fromstring(f'<w:body xmlns:w="{NAMESPACES["w"]}">{format_table(table)}</w:body>')
    assert len(find_all(root, "//w:tr")) == len(names) + 1
    assert ("columns are shown" in get_text(root)) == (len(table.columns) <= column_count)


@pytest.mark.parametrize("method", ["tsvd", "pca"])
def test_clusters_have_the_last_section(save_report, method):
    path = save_report(create_survey(), method=method, n_clusters=3, clustering="ward")
    assert read_paragraphs(path, "Heading2")[-1] == "Cluster analysis"
    assert "Further results" not in read_paragraphs(path, "Heading2")
    table_caption, scatter_caption, dendrogram_caption = read_paragraphs(path, "Caption")[-3:]
    assert "clusters" in table_caption
    assert "clusters" in scatter_caption
    assert "dendrogram" in dendrogram_caption
    assert {"Ward", "Rousseeuw"} <= {text.partition(",")[0] for text in read_paragraphs(path, "Bibliography")}
