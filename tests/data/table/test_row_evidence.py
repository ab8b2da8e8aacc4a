"""Rows and headers are identified by their values, in any language, size and position."""

import itertools

import numpy as np
import pytest

from tests.data.table.row_variations import generate_variation
from tests.data.tables import assert_dataset_equal, read_dataset
from xl_tsvd.errors import InputError

pytestmark = pytest.mark.parametrize("seed", range(20))


def assert_samples_equal(rows, table, **parameters):
    assert_dataset_equal(read_dataset(rows, **parameters), table.values, table.header[1:], table.names)


def get_question(rows, code):
    with pytest.raises(InputError) as caught:
        read_dataset(rows)
    assert caught.value.code == code
    return caught.value


def test_ordinary_table_is_read_whole(seed):
    table = generate_variation(seed)
    assert_samples_equal([table.header, *table.body], table)


def test_rating_scale_with_uniform_answers_is_read_whole(seed):
    table = generate_variation(seed)
    answers = table.rng.integers(1, 6, table.values.shape).astype(float)
    answers[0], answers[-1], answers[-2] = 5, 3, 1
    rows = [table.header, *([name, *row] for name, row in zip(table.names, answers.tolist(), strict=True))]
    np.testing.assert_array_equal(read_dataset(rows).values, answers)


@pytest.mark.parametrize("keys", [["mean"], ["mean", "sd"], ["min", "max"], ["sum", "mean", "sd", "max"]], ids="+".join)
def test_rounded_statistics_are_excluded(seed, keys):
    table = generate_variation(seed)
    assert_samples_equal(table.add_boundary_rows(list(map(table.build_summary, keys))), table)


@pytest.mark.parametrize("key", ["sum", "mean"])
def test_group_summaries_and_overall_summary_are_excluded(seed, key):
    table = generate_variation(seed)
    bounds = np.linspace(0, len(table.names), table.rng.integers(3, 5)).astype(int).tolist()
    rows = [table.header]
    for start, stop in itertools.pairwise(bounds):
        group, summary = table.body[start:stop], table.build_summary(key, slice(start, stop))
        rows += [*group, summary] if seed % 2 else [summary, *group]
    assert_samples_equal(rows + [table.build_summary(key)] * (seed % 3 > 0), table)


def test_nation_with_one_sum_and_weighted_rates_is_excluded(seed):
    table = generate_variation(seed)
    population = table.values[:, 0]
    rates = np.average(table.values[:, 1:], axis=0, weights=population).round(1).tolist()
    assert_samples_equal(table.add_boundary_rows([[table.words["nation"], float(population.sum()), *rates]]), table)


def test_center_point_is_kept(seed):
    table = generate_variation(seed, column_count=3)
    runs = (np.array([*itertools.product([-1, 1], repeat=3), (0, 0, 0)]) + 3) * table.values[0].round()
    names = [*table.names[:8], table.words["nation"]]
    rows = [table.header, *([name, *row] for name, row in zip(names, runs.tolist(), strict=True))]
    np.testing.assert_array_equal(read_dataset(rows).values, runs)


def test_pooled_sample_is_kept(seed):
    table = generate_variation(seed)
    pooled = table.values.mean(axis=0) * table.rng.normal(1, 0.01, table.values.shape[1])
    dataset = read_dataset(table.add_boundary_rows([["Mix", *pooled.round(table.decimals).tolist()]]))
    assert len(dataset.values) == len(table.values) + 1


@pytest.mark.parametrize("kind", ["union", "full marks", "detection limit"])
def test_outlying_boundary_row_is_a_question(seed, kind):
    table = generate_variation(seed)
    numbers = {
        "union": 0.8 * table.values.sum(axis=0),
        "full marks": np.full(table.values.shape[1], 20_000.0),
        "detection limit": table.rng.uniform(0.01, 0.05, table.values.shape[1]),
    }[kind]
    rows = table.add_boundary_rows([[table.words["nation"], *numbers.round(3).tolist()]])
    exclusion, inclusion = get_question(rows, "ambiguous_row").choices
    assert_samples_equal(rows, table, **exclusion.options)
    assert len(read_dataset(rows, **inclusion.options).values) == len(table.values) + 1


def test_irregular_numeric_axis_is_the_header(seed):
    table = generate_variation(seed, column_count=14 + seed)
    axis = np.sort(table.rng.choice(np.arange(501, 9000, 10), table.values.shape[1], replace=False) / 10)
    axis = axis[:: 1 if seed % 2 else -1].tolist()
    dataset = read_dataset([[table.header[0], *axis], *table.body])
    assert_dataset_equal(dataset, table.values, list(map(str, axis)), table.names)


def test_undeclared_missing_code_is_a_question(seed):
    table = generate_variation(seed)
    answers = table.rng.integers(1, 8, table.values.shape).astype(float)
    index, code = table.rng.integers(len(answers)), [99, 999, -99, 9999, -999][seed % 5]
    answers[index, 2] = code
    rows = [table.header, *([name, *row] for name, row in zip(table.names, answers.tolist(), strict=True))]
    question = get_question(rows, "ambiguous_missing_code")
    assert (question.parameter, question.cell) == ("missing_codes", f"D{index + 2}")
    np.testing.assert_array_equal(
        read_dataset(rows, **question.choices[0].options).values, np.delete(answers, index, 0)
    )
    np.testing.assert_array_equal(read_dataset(rows, **question.choices[-1].options).values, answers)


def test_transposed_table_with_a_total_is_the_same(seed):
    table = generate_variation(seed)
    rows = list(map(list, zip(*table.add_boundary_rows([table.build_summary("sum")]), strict=True)))
    assert_samples_equal(rows, table, samples_in="columns")
