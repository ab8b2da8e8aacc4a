"""The method of a run on a sample sheet."""


def test_sample_method_overrides_parameters_sheet_but_not_methods_menu(excel):
    excel.click("sample", "questionnaire")
    excel.click("run")  # writes method=fa to a new Parameters sheet
    excel.click("sample", "survey")
    assert "method=mca" in excel.click("run").text
    excel.click("sample", "spectra")
    excel.click("run", "tsvd")
    assert excel.book["Embedding_TSVD"]["B1"].value == "TSVD1"
