import numpy as np
import openpyxl
import pandas as pd

import xl_tsvd
from tests.needs import convert_with_libreoffice
from xl_tsvd.cli import main

RNG = np.random.default_rng(0)
FEATURES = list("abcd")
TRAINING = pd.DataFrame(RNG.laplace(size=(60, 4)) @ RNG.random((4, 4)) + 5, columns=FEATURES).round(6)
NEW_ROWS = np.round(RNG.standard_normal((3, 4)) * 4, 3)
MODELS = {
    "tsvd": {"k": 3},
    "minmax": {"normalize": "minmax"},
    "pca": {"method": "pca", "normalize": "none"},
    "promax": {"method": "pca", "rotation": "promax", "scores": "standard", "reverse": "b"},
    "lda": {"method": "lda", "group_col": "kind"},
    "ica": {"method": "ica"},
}


def find_first_input_row(sheet):
    return next(cell.row for cell in sheet["A"] if str(cell.value).startswith("Paste")) + 1


def paste_new_rows(path):
    book = openpyxl.load_workbook(path)
    sheet = book["Score"]
    for row, values in enumerate([*NEW_ROWS.tolist(), [1, "n/a", 3, 4]], find_first_input_row(sheet)):
        for column, value in enumerate([f"new {row}", *values, "its group"], 1):
            sheet.cell(row, column, value)
    book.save(path)


def read_scores(path):
    sheet = openpyxl.load_workbook(path, data_only=True)["Score"]
    top = find_first_input_row(sheet)
    return list(sheet.iter_rows(min_row=top, max_row=top + 4, min_col=7, values_only=True))


def test_score_formulas_in_libreoffice_match_transform(tmp_path):
    frame = TRAINING.assign(name=[f"s{i}" for i in range(60)], kind=["x", "y", "z"] * 20)
    results = {name: xl_tsvd.fit(frame, label_col="name", **parameters) for name, parameters in MODELS.items()}
    books = [(r.save(tmp_path / n) / "tsvd_results.xlsx").rename(tmp_path / f"{n}.xlsx") for n, r in results.items()]
    for book in books:
        paste_new_rows(book)
    for result, book in zip(results.values(), convert_with_libreoffice(books, "xlsx", tmp_path / "done"), strict=True):
        *actual, incomplete, empty = read_scores(book)
        np.testing.assert_allclose(actual, result.transform(pd.DataFrame(NEW_ROWS, columns=FEATURES)), atol=1e-10)
        assert set(incomplete) == {"needs 4 numbers"}
        assert not any(empty)


def test_rerun_preserves_pasted_rows_and_updates_scores(tmp_path):
    TRAINING.to_excel(path := tmp_path / "book.xlsx", index=False)
    assert main(["run", str(path), "--in-place"]) == 0
    paste_new_rows(path)
    assert main(["run", str(path), "--in-place", "-k", "3", "--normalize", "none"]) == 0
    (recalculated,) = convert_with_libreoffice([path], "xlsx", tmp_path / "done")
    expected = xl_tsvd.fit(TRAINING, k=3, normalize="none").transform(NEW_ROWS)
    np.testing.assert_allclose(read_scores(recalculated)[:3], expected, atol=1e-10)
