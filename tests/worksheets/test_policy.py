"""Sheet ownership, on a fake workbook that has only sheet names and defined names."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.io.xlsx.builders import RESULT_SHEETS, build_results, build_score_sheet, make_sheet
from xl_tsvd.config.options import PARAMETERS
from xl_tsvd.datatypes import Area, Formula, Source
from xl_tsvd.report.table import Column, NumberBlock
from xl_tsvd.worksheets.contents import SheetContents
from xl_tsvd.worksheets.ownership import build_single_sheet_plan, build_write_plan
from xl_tsvd.worksheets.parameters import find_parameters_sheets
from xl_tsvd.worksheets.records import find_last_run, get_input_areas, list_result_sheets


class FakeWorkbook:
    def __init__(self, *user_content, names=()):
        self.sheets = dict.fromkeys(["Data", *user_content])
        self.names = dict(names)

    def run(self, result_sheets):
        plan = build_write_plan(
            result_sheets, list(self.sheets), self.names, self.sheets.__getitem__, "Parameters" in self.sheets
        )
        for write in plan.writes:
            assert write.replaces == (write.sheet.name.casefold() in map(str.casefold, self.sheets))
            self.sheets[write.sheet.name] = SheetContents.from_sheet(write.sheet)
        for name in plan.names_to_delete:
            del self.names[name]
        assert not self.names.keys() & plan.names_to_define.keys()
        self.names |= plan.names_to_define
        return [write.sheet.name for write in plan.writes]

    def replace_references(self, old, new):
        self.names = {name: refers_to.replace(old, new) for name, refers_to in self.names.items()}


@pytest.fixture
def book():
    book = FakeWorkbook()
    assert book.run(build_results()) == [*RESULT_SHEETS, "Parameters"]
    return book


@pytest.mark.parametrize("source", ["Data!A1:D900", "Data!A1:C4", "Data!A2:E8"])
def test_resized_table_matches_previous_run(book, source):
    assert book.run(build_results(source=source)) == RESULT_SHEETS


@pytest.mark.parametrize("source", ["Data!A9:D15", "Data!D1:H7", "Other!A1:D7"])
def test_disjoint_table_creates_new_sheet_set(book, source):
    assert book.run(build_results(source=source)) == [f"{name}_2" for name in RESULT_SHEETS]


def test_moved_table_matches_previous_run(book):
    book.replace_references("'Data'!$A$1:$D$7", "='It''s'!$K$11:$N$17")
    assert find_last_run(book.names).source == Source("It's", Area.parse("K11:N17"))
    assert book.run(build_results(source="It's!K11:N17")) == RESULT_SHEETS


def test_broken_reference_uses_recorded_range(book):
    book.replace_references("$A$1:$D$7", "#REF!")
    assert book.run(build_results()) == RESULT_SHEETS


def test_user_sheet_with_deleted_result_name_is_preserved(book):
    book.replace_references("'Metrics'!", "#REF!")
    book.sheets["Metrics"] = None
    assert book.run(build_results()) == ["Embedding", "Charts", "Metrics_2"]
    assert not any("#REF!" in refers_to for refers_to in book.names.values())


def test_result_sheet_resolves_to_its_run(book):
    book.run(build_results(kind="pca", source="Data!H1:K9"))
    assert list_result_sheets(book.names) == {*RESULT_SHEETS, *(f"{name}_PCA" for name in RESULT_SHEETS)}
    assert [find_last_run(book.names, name).kind for name in ("Metrics", "Metrics_PCA", None)] == ["tsvd", "pca", "pca"]
    assert find_last_run(book.names, "Data") is None


def test_user_and_later_version_names_are_preserved():
    user_content = {"tsvd_options": "Data!$A$1", "_tsvd2_run": "Data!$A$1", "Rate": "0.05"}
    book = FakeWorkbook(names=user_content)
    book.run(build_results())
    book.run(build_results())
    assert user_content.items() <= book.names.items()
    assert "TSVD_OPTIONS" not in book.names


def test_single_sheet_plan_uses_unused_name_and_fixes_reference():
    new = make_sheet("P" * 31, Column("A", []), names={"BLOCK": Area(0, 0, 2, 2)})
    plan = build_single_sheet_plan(new, ["p" * 31], {"Block": "#REF!$A$1"})
    assert plan.writes[0].sheet.name == "P" * 29 + "_2"
    assert (plan.names_to_delete, plan.names_to_define) == (["Block"], {"BLOCK": f"'{'P' * 29}_2'!$A$1:$B$2"})


def test_version_1_records_are_parsed():
    """Users' workbooks hold these very names: never change them."""
    book = FakeWorkbook(
        names={
            "_tsvd1_run_0a1b2c3d_7_A1xD7__tsvd": "Data!$A$1:$D$7",
            "_tsvd1_sheet_0a1b2c3d_80x93e6310a_16x2x1x0x3_A2xB4_Score": "Score!$A:$IV",
            "_tsvd1_sheet_0a1b2c3d_2cdx0f518fcd_16x1x1x0x2__Plain": "Plain!$A:$IV",
            "_tsvd1_kept_0a1b2c3d_6x0_0x1x1x0x2__Metrics": "Metrics!$A:$IV",
        }
    )
    plain = make_sheet("Plain", Column("名称", ["a", "b"]), NumberBlock(["x"], np.array([[0.1], [-2e30]])))
    book.sheets |= {
        "Score": SheetContents.from_sheet(build_score_sheet(1)),
        "Plain": SheetContents.from_sheet(plain),
        "Metrics": None,
    }
    assert get_input_areas(book.names) == {"Score": Area.parse("A2:B4")}
    written = book.run(build_results(more=[build_score_sheet(2), plain]))
    assert written == ["Embedding", "Charts", "Metrics_2", "Score", "Plain", "Parameters"]


@given(st.lists(st.tuples(st.sampled_from(["tsvd", "pca", "compare"]), st.sampled_from(["A1:D7", "H1:K9"]))))
def test_each_table_and_method_keeps_its_own_sheets_in_any_order_of_runs(runs):
    book, sets = FakeWorkbook("metrics", "Embedding_2", "Parameters"), {}
    for kind, area in runs:
        written = book.run(build_results(1, kind, f"Data!{area}"))
        assert sets.setdefault((kind, area), written) == written
    assert len(book.sheets) == 4 + len(RESULT_SHEETS) * len(sets)
    assert book.sheets["metrics"] is book.sheets["Embedding_2"] is None


@pytest.mark.parametrize(("last_row", "expected"), [(28, ["Setup"]), (14, ["Setup"]), (13, []), (4, [])])
def test_renamed_parameters_sheet_is_detected_after_parameters_are_added(monkeypatch, last_row, expected):
    """The first release wrote 27 parameters, in rows 2 to 28."""
    for index in range(100):
        monkeypatch.setitem(PARAMETERS, f"added_{index}", PARAMETERS["method"])
    assert find_parameters_sheets(["Data", "Setup"], {"TSVD_OPTIONS": f"Setup!$A$2:$B${last_row}"}) == expected


def build_contents(*blocks):
    return SheetContents.from_sheet(make_sheet("S", *blocks))


@given(arrays(float, (20, 2), elements=st.floats(-1e300, 1e300, allow_subnormal=False)))
def test_digest_ignores_rounding_and_detects_edits(numbers):
    digest = build_contents(NumberBlock("ab", numbers)).compute_digest(None)
    rounded = np.vectorize(lambda number: float(f"{number:.15g}"))(numbers)
    assert build_contents(NumberBlock("ab", rounded)).compute_digest(None, like=digest) == digest
    rounded[3, 1] = rounded[3, 1] * (1 + 1e-10) or 1
    assert build_contents(NumberBlock("ab", rounded)).compute_digest(None, like=digest) != digest


def test_digest_ignores_underflow():
    written, saved = (
        SheetContents.from_sheet(make_sheet("S", NumberBlock(["p"], np.array([[p], [0.5]])))) for p in (3e-310, 0.0)
    )
    assert saved.compute_digest(None, like=written.compute_digest(None)) == written.compute_digest(None)


def test_digest_ignores_formula_syntax_and_detects_edits():
    spellings = ["IF(TRUE,'Score'!$A2*1e-05,0.50)", "if(TRUE(), Score!$A2*0.00001, 0.5)", "IF(TRUE,$A3*1e-05,0.5)"]
    result_sheet, rewritten, edited = (
        build_contents(Column("A", [Formula(text)])).compute_digest(None) for text in spellings
    )
    assert result_sheet == rewritten != edited
