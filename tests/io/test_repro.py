import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import xl_tsvd
from xl_tsvd.cli import main

NOISE = np.random.default_rng(0).standard_normal((60, 30))


def assert_reproduces(output_directory):
    moved = output_directory.rename(output_directory.with_name("moved 文件夹"))
    (script,) = moved.glob("repro_tsvd*.py")
    runpy.run_path(str(script))
    first, second = (
        pd.read_excel(moved / name, sheet_name=None) for name in ("tsvd_results.xlsx", "repro_results.xlsx")
    )
    assert list(first) == list(second)
    for name in first.keys() & {"Embedding", "Components", "ExplainedVariance", "NewRows"}:
        pd.testing.assert_frame_equal(first[name], second[name], check_exact=True)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_script_reproduces_random_seed_and_special_names(tmp_path, lang):
    label = "it's \"x\" \\n {0} '''"
    frame = pd.DataFrame(NOISE).add_prefix("v").assign(**{label: [f"s{i}" for i in range(60)]})
    frame.to_csv(source := tmp_path / "o'clock {1}.csv", index=False)
    frame[:4].to_csv(new := tmp_path / "new.csv", index=False)
    flags = ["--algorithm=randomized", "--n-iter=0", "--random-state=0", f"--label-col={label}", f"--lang={lang}"]
    assert main(["run", str(source), "--out", str(tmp_path / "out"), "--new-rows", str(new), *flags]) == 0
    source.unlink()
    new.unlink()
    assert_reproduces(tmp_path / "out")


@pytest.mark.parametrize(
    "data",
    [
        NOISE,
        np.column_stack([np.arange(1.0, 61), NOISE[:, :3]]),
        pd.DataFrame(np.where(NOISE > 2, np.nan, NOISE), index=[f"{i:06}" for i in range(60)]),
        sp.random_array((40, 9), density=0.5, rng=0),
    ],
    ids=["array", "counting column", "frame with gaps", "sparse"],
)
def test_script_reproduces_in_memory_data(tmp_path, data):
    assert_reproduces(xl_tsvd.fit(data, missing="mean").save(tmp_path / "out"))


def run_version_1_script(output_directory, frame, **changed_parameters):
    """Run the stored script on `frame`, with only parameter values substituted. Return the result sheets."""
    script = (Path(__file__).parents[1] / "stored" / "version_1_repro_script.txt").read_text(encoding="utf-8")
    for key, value in changed_parameters.items():
        script = re.sub(f"'{key}': '.*'", f"'{key}': '{value}'", script)
    (output_directory / "repro_tsvd.py").write_text(script, encoding="utf-8")
    (output_directory / "repro_inputs" / "new_rows").mkdir(parents=True)
    frame.to_excel(output_directory / "repro_inputs" / "in.xlsx", sheet_name="Data", index=False)
    frame[:2].to_csv(output_directory / "repro_inputs" / "new_rows" / "new.csv", index=False)
    runpy.run_path(str(output_directory / "repro_tsvd.py"))
    return pd.read_excel(output_directory / "repro_results.xlsx", sheet_name=None)


def test_version_1_script_reads_its_source_copy(tmp_path):
    sheets = run_version_1_script(tmp_path, pd.DataFrame(NOISE[:, :4]).add_prefix("v"))
    np.testing.assert_allclose(sheets["ExplainedVariance"]["Singular value"], np.linalg.svd(NOISE[:20, :3]).S[:2])
    np.testing.assert_allclose(sheets["NewRows"].iloc[:, 1:], sheets["Embedding"].iloc[:2, 1:])


def test_version_1_pca_script_keeps_ranking(tmp_path):
    sheets = run_version_1_script(
        tmp_path, pd.DataFrame(NOISE[:, :4]).add_prefix("v"), method="pca", normalize="zscore"
    )
    assert len(sheets["Ranking"]) == 20


def test_version_1_long_script_sums_duplicates(tmp_path):
    frame = pd.DataFrame({"user": list("aabc"), "item": list("xxyz"), "rating": [5, 4, 3, 1]})
    sheets = run_version_1_script(tmp_path, frame, layout="long")
    np.testing.assert_allclose(sheets["ExplainedVariance"]["Singular value"], [9, 3])


def test_script_reproduces_long_input_above_sheet_limit(tmp_path):
    random, n = np.random.default_rng(0), 1_048_600
    users, items = random.integers(1, 300, n), random.integers(1, 40, n)
    orders = pd.DataFrame({"user": users, "item": items, "amount": random.integers(1, 9, n) / 4})
    folder = xl_tsvd.fit(orders, layout="long").save(tmp_path / "out")
    runpy.run_path(folder / "repro_tsvd.py")
    first, again = (
        pd.read_excel(folder / name, sheet_name=None) for name in ("tsvd_results.xlsx", "repro_results.xlsx")
    )
    assert "RawData" not in first
    pd.testing.assert_frame_equal(first["Embedding"], again["Embedding"], check_exact=True)


def test_script_ignores_source_changes_after_fit(tmp_path):
    pd.DataFrame(NOISE).add_prefix("x").to_csv(path := tmp_path / "data.csv", index=False)
    result = xl_tsvd.fit(path)
    path.write_text("a,b\n1,2\n3,5\n4,4\n")
    assert_reproduces(result.save(tmp_path / "out"))
