"""Column roles inferred from values and headings, and the questions about them."""

import numpy as np
import pytest
from sklearn import datasets

from tests.data.table.column_variations import KINDS, generate_table
from tests.data.tables import insert_column, read_dataset
from xl_tsvd.errors import InputError

RANDOM = np.random.default_rng(0)
MEASUREMENTS = [["a", "b", "c"], *RANDOM.uniform(1, 99, (24, 3)).round(2).tolist()]
AMBIGUOUS = insert_column(
    "Tunnus", range(70_003, 72_403, 100), 0, insert_column("Ryhmä", [1] * 12 + [2] * 12, 3, MEASUREMENTS)
)


def ask_question(rows, **parameters):
    with pytest.raises(InputError) as caught:
        read_dataset(rows, **parameters)
    return caught.value


@pytest.mark.parametrize("kind_name", KINDS)
def test_generated_column_has_expected_role(kind_name):
    for seed in range(20):
        rows, heading, features = generate_table(KINDS[kind_name], seed)
        try:
            actual_features = list(read_dataset(rows).features)
            outcome = "feature" if heading in actual_features else "ignored"
        except InputError as error:
            assert error.code == "ambiguous_column", (seed, heading)
            actual_features, outcome = list(read_dataset(rows, **error.choices[0].options).features), "question"
        assert outcome in KINDS[kind_name].outcomes, (seed, heading)
        assert [name for name in actual_features if name != heading] == features, (seed, heading)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "linnerud", "digits"])
def test_classic_table_gets_no_question(name):
    bunch = getattr(datasets, f"load_{name}")()
    is_varying = bunch.data.std(axis=0) > 0
    headings = np.array(bunch.feature_names)[is_varying].tolist()
    assert read_dataset([headings, *bunch.data[:, is_varying].tolist()]).features == headings


@pytest.mark.parametrize("seed", range(5))
def test_sorted_likert_battery_gets_no_question(seed):
    random = np.random.default_rng(seed)
    headings = ["Q1", "Dress code", "Peer group", "Delivery date", "I enjoy this class", "Overall"]
    answers = np.clip(np.round(3 + random.normal(size=(60, 1)) + random.normal(size=(60, 6)) / 2), 1, 5)
    assert read_dataset([headings, *sorted(answers.tolist())]).features == headings


def test_smooth_spectrum_keeps_every_channel_and_asks_about_response():
    wavelengths = np.arange(400, 560, 2)
    spectra = (RANDOM.uniform(0.2, 0.8, (30, 1)) + 0.01 * np.sin(wavelengths / 90)).round(3)
    rows = insert_column("sample", [f"s{row}" for row in range(30)], 0, [wavelengths.tolist(), *spectra.tolist()])
    assert len(read_dataset(rows).features) == 80
    question = ask_question(insert_column("Fat", RANDOM.uniform(1, 9, 30).tolist(), 1, rows), header=1)
    assert [choice.options for choice in question.choices] == [{"exclude": "Fat"}, {"features": "Fat:558"}]


def test_nested_subtotals_are_excluded_and_shares_stay():
    months = RANDOM.integers(100, 900, (15, 6))
    first, second = months[:, :3], months[:, 3:]
    values = np.column_stack([first, first.sum(axis=1), second, second.sum(axis=1), months.sum(axis=1)])
    assert read_dataset([list("abcXdefYZ"), *values.tolist()]).features == list("abcdef")
    shares = 100 * months / months.sum(axis=1, keepdims=True)
    assert read_dataset([list("abcdef"), *shares.tolist()]).features == list("abcdef")


def test_ambiguous_columns_form_one_question_with_composable_choices():
    question = ask_question(AMBIGUOUS, exclude="c")
    assert (question.code, question.parameter) == ("ambiguous_column", "exclude")
    options = [dict(choice.options) for choice in question.choices]
    assert options[:2] == [{"exclude": "c, Tunnus, Ryhmä"}, {"features": "Tunnus, a, b, Ryhmä"}]
    assert {"label_col": "Tunnus"} in options
    remaining = ask_question(AMBIGUOUS, exclude="c", label_col="Tunnus")
    dataset = read_dataset(AMBIGUOUS, exclude="c", label_col="Tunnus", **remaining.choices[-1].options)
    assert (dataset.features, dataset.labels.heading, dataset.groups.heading) == (["a", "b"], "Tunnus", "Ryhmä")


def test_several_codes_among_numbers_are_labels_but_one_is_reported():
    codes = [*range(1, 23), "23a", "23b"]
    assert read_dataset(insert_column("Well", codes, 0, MEASUREMENTS)).labels.values[-1] == "23b"
    codes = [*RANDOM.integers(10, 40, 23).tolist(), "23b"]
    assert ask_question(insert_column("Girth", codes, 0, MEASUREMENTS)).code == "non_numeric_value"


def test_table_of_categories_names_other_methods():
    rows = [
        ["age", "q1", "q2", "q3", "q4"],
        *([20 + row * 7 % 31, *RANDOM.choice(["yes", "no"], 4).tolist()] for row in range(30)),
    ]
    question = ask_question(rows)
    assert question.code == "categorical_table"
    assert "method=mca" in str(question)
    assert read_dataset(rows, **question.choices[0].options).features == ["age"]


NAMED = insert_column("name", [f"s{row}x" for row in range(24)], 0, MEASUREMENTS)


@pytest.mark.parametrize(
    "codes",
    [
        830_000 + RANDOM.choice(9999, 24, replace=False),
        np.sort(1000 + RANDOM.choice(999, 24, replace=False)),
        np.delete(np.arange(1, 29), [3, 9, 10, 20]),
    ],
    ids=["shared prefix", "sorted fixed width", "deleted rows"],
)
def test_identifier_after_names_is_a_question(codes):
    assert ask_question(insert_column("Tunnus", codes.tolist(), 1, NAMED)).choices[0].options == {"exclude": "Tunnus"}


def test_descending_counts_after_names_stay_a_feature():
    counts = np.sort(RANDOM.integers(1000, 9999, 24))[::-1].tolist()
    assert read_dataset(insert_column("Väestö", counts, 1, NAMED)).features == ["Väestö", "a", "b", "c"]


@pytest.mark.parametrize("keys", [range(1, 7), [1990, 2000, 2005, 2010, 2015, 2018]])
def test_ascending_first_column_of_short_table_is_a_question(keys):
    assert ask_question(insert_column("Zxq", keys, 0, MEASUREMENTS[:7])).choices[0].options == {"exclude": "Zxq"}


def test_four_consecutive_years_are_not_a_feature():
    assert read_dataset(insert_column("Tahun", range(2018, 2022), 0, MEASUREMENTS[:5])).features == ["a", "b", "c"]


@pytest.mark.parametrize("suffix", ["±1.2a", " ± 0.3", "ab", "**"])
def test_column_of_annotated_means_is_reported(suffix):
    error = ask_question(insert_column("Height", [f"{80 + row}.5{suffix}" for row in range(24)], 1, NAMED))
    assert (error.code, error.cell) == ("non_numeric_value", "B2")


def test_row_of_indicator_directions_is_not_a_sample():
    assert len(read_dataset([NAMED[0], ["指标属性", 1, -1, 1], *NAMED[1:]]).values) == 24


def test_keys_in_middle_of_wide_counts_are_excluded():
    headings = [f"gene{column}" for column in range(400)]
    rows = [headings, *RANDOM.integers(20, 900, (24, 400)).tolist()]
    rows = insert_column("Zxq", range(1, 25), 200, insert_column("Batch", [1, 2] * 12, 250, rows))
    assert read_dataset(rows).features == headings


@pytest.mark.parametrize("code", [9, -1, -8])
def test_code_outside_questionnaire_scale_is_a_question(code):
    rows = [list("abcdef"), *RANDOM.integers(1, 6, (60, 6)).tolist()]
    rows[7][2] = code
    question = ask_question(rows)
    assert (question.code, question.cell) == ("ambiguous_missing_code", "C8")
    assert len(read_dataset(rows, **question.choices[0].options).values) == 59


@pytest.mark.parametrize("levels", [range(1, 10), range(-4, 5), [-4, -3, -2, -1, 1, 2, 3, 4], [0, 1, 2, 3, 4, 9]])
def test_complete_scale_gets_no_code_question(levels):
    assert len(read_dataset([list("abcdef"), *RANDOM.choice(levels, (60, 6)).tolist()]).values) == 60
