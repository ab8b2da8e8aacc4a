"""describe_table, the list of open questions, and the columns that a run reports."""

import csv
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import xl_tsvd
from xl_tsvd import service
from xl_tsvd.cli import main
from xl_tsvd.config.declarations import Settings
from xl_tsvd.data.questions import collect_questions
from xl_tsvd.errors import Choice
from xl_tsvd.i18n import Message, redact_text

VALUES = np.random.default_rng(2).normal(20, 3, (15, 3)).round(2)


def build_rows():
    body = [[f"站点{index}", *row, "checked"] for index, row in enumerate(VALUES.tolist())]
    return [
        ["Survey of sites"],
        ["Site", "Cu", "Zn", "Pb", "Status"],
        *body,
        ["Total", *VALUES.sum(axis=0).tolist(), None],
    ]


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return str(path)


def list_roles(description):
    return [column.role for column in description.columns]


def test_rows_and_columns_are_described():
    rows = build_rows()
    rows[4][2] = "n/a"
    description = xl_tsvd.describe_table(rows, missing="drop")
    assert (description.range, description.header_rows, description.row_count) == ("A2:E18", [2], 14)
    assert [row.row for row in description.excluded_rows] == [1, 5, 18]
    assert len({row.reason for row in description.excluded_rows}) == 3
    assert list_roles(description) == ["label", "feature", "feature", "feature", "ignored"]
    assert [column.missing_count for column in description.columns] == [0, 0, 1, 0, 0]
    assert (description.questions, description.error) == ([], None)


def test_questions_and_errors_are_returned_with_the_roles_and_missing_cells():
    rows = build_rows()[:-1]
    rows[4][2] = None
    table = service.load_table(rows)
    description = service.describe_table(table, table.resolve_settings({}))
    assert [(question.code, question.cell) for question in description.questions] == [("missing_value", "C5")]
    assert np.argwhere(description.missing_mask).tolist() == [[4, 2]]
    assert list_roles(description) == ["label", "feature", "feature", "feature", "ignored"]
    rows[6][1] = "1.2.3"
    invalid = xl_tsvd.describe_table(rows, missing="mean")
    assert (invalid.error or invalid.questions[0]).cell == "B7"
    assert invalid.row_count == 15
    assert xl_tsvd.describe_table(rows, features="Fe").error.code == "unknown_column"
    assert xl_tsvd.describe_table([[None]]).error.code == "empty_data"


def test_one_error_lists_every_question_with_values_that_resolve_it():
    rows = build_rows()[:-1]
    rows[5][1] = -99
    for index, row in enumerate(rows[2:]):
        row[3] = f"{index % 7 + 1},{107 + 31 * index}"
    questions = xl_tsvd.describe_table(rows, missing="mean").questions
    assert {question.parameter for question in questions} == {"decimal", "missing_codes"}
    with pytest.raises(xl_tsvd.InputError) as raised:
        xl_tsvd.fit(rows, missing="mean")
    answers = {key: value for question in questions for key, value in question.choices[0].parameters.items()}
    assert all(f"{key}={value}" in str(raised.value) for key, value in answers.items())
    assert xl_tsvd.fit(rows, **{"missing": "mean", **answers}).features == ["Cu", "Zn", "Pb"]


def test_a_question_that_its_choice_does_not_resolve_is_listed_once():
    def raise_question(_):
        raise xl_tsvd.InputError(Message("None"), code="ambiguous", choices=[Choice(Message("Yes"), {"header": "1"})])

    assert len(collect_questions(raise_question, Settings()).questions) == 1


@pytest.mark.parametrize(
    ("layout", "rows", "expected"),
    [
        (
            "text",
            [["Name", "Review", "Stars"], ["a", "good tea", 5], ["b", "cold tea", 2]],
            ["label", "feature", "ignored"],
        ),
        (
            "long",
            [["User", "Item", "Rating"], ["a", "x", 5], ["b", "y", 2], ["a", "y", 1]],
            ["label", "feature", "feature"],
        ),
        ("correlation", [["a", "b"], [1, None], [0.5, 1]], ["feature", "feature"]),
    ],
)
def test_other_layouts(layout, rows, expected):
    description = xl_tsvd.describe_table(rows, layout=layout)
    assert (list_roles(description), description.row_count) == (expected, len(rows) - 1)


def test_command_prints_text_or_the_fields_of_the_python_result(tmp_path, capsys):
    path = write_csv(tmp_path / "sites.csv", build_rows())
    assert main(["describe", path, "--json", "--lang", "zh"]) == 0
    assert json.loads(capsys.readouterr().out) == asdict(xl_tsvd.describe_table(path, lang="zh"))
    assert main(["describe", path, "--exclude", "Zn"]) == 0
    assert ["Zn", "ignored"] in [line.split()[:2] for line in capsys.readouterr().out.splitlines()]


def test_a_run_lists_twenty_features_and_the_columns_left_out():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 26))).add_prefix("v")
    table = service.load_table(frame.rename(columns={"v25": "Salary"}))
    report = service.run_job("run", table, table.resolve_settings({"exclude": "Salary"}))
    features, left_out = (line.translate("en") for line in report.message[:2])
    assert "v19 and 5 more" in features
    assert "Salary" in left_out
    assert "Salary" not in redact_text(report.message[1]).translate("en")


def test_embedding_shows_the_start_of_each_document():
    documents = ["green\ntea", "black tea " * 20, "=green leaves"]
    excerpts = xl_tsvd.fit(documents, layout="text").table("Embedding").iloc[:, -1].tolist()
    assert excerpts == ["green tea", documents[1][:59] + "…", "=green leaves"]
