import runpy

import numpy as np
import openpyxl
import pytest
from sklearn.manifold import trustworthiness

import xl_tsvd
from tests.methods.manifold.helpers import make_blobs, make_swiss_roll
from xl_tsvd.cli import main
from xl_tsvd.config.methods import METHODS
from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.service import comparison

TEAS = SAMPLES["table"].build_rows("en")
NUMERIC_METHODS = {key for key, method in METHODS.items() if method.input_type == "numbers"}


def run_comparison(rows, **options):
    return comparison.compare_methods(Grid.from_rows(rows), resolve_settings(options))


def get_comparison_rows(report):
    translated = report.tables["Comparison"].translate("en")
    return {row[0]: dict(zip(translated.headings, row, strict=True)) for row in translated.to_rows()}


def get_panels(report):
    plot = report.charts[0].plot
    return {
        title.translate("en").rpartition(" ")[0]: scatter
        for title, scatter in zip(plot.titles, plot.scatters, strict=True)
    }


def list_plotted_methods(report):
    return {title.removesuffix(", one axis") for title in get_panels(report)}


def format_message(report):
    return " ".join(text.translate("en") for text in report.message)


def test_embeddings_match_runs_and_are_sorted_by_trustworthiness():
    report = run_comparison(TEAS, group_col="Type")
    rows, scatters = get_comparison_rows(report), get_panels(report)
    assert list(rows) == [*scatters, "ca", "mca", "famd"]
    rows = {method: rows[method] for method in scatters}
    assert set(rows) == NUMERIC_METHODS
    for method, row in rows.items():
        embedding = xl_tsvd.fit(
            TEAS, method=method, group_col="Type", normalize="zscore", distance="manhattan"
        ).embedding
        np.testing.assert_allclose(scatters[method].points, embedding, atol=1e-9)
        assert row["Trustworthiness"] == pytest.approx(trustworthiness(report.processed, embedding))
        assert row["Seconds"] > 0
    assert (np.diff([row["Trustworthiness"] for row in rows.values()]) < 1e-9).all()
    assert "set normalize=zscore" in rows["cur"]["Remarks"]
    assert "perplexity" in rows["tsne"]["Remarks"]
    assert "distance=manhattan" in rows["pcoa"]["Remarks"]


def test_counts_are_compared_by_ca_even_if_method_is_mca():
    counts = np.random.default_rng(0).poisson(9, (20, 4))
    panels = get_panels(run_comparison(counts, method="mca"))
    np.testing.assert_allclose(panels["ca"].points, xl_tsvd.fit(counts, method="ca").embedding)
    assert "mca" not in panels


def test_advice_prefers_simple_method_on_tie():
    assert "tsvd does about as well" in format_message(run_comparison(TEAS, group_col="Type"))
    swiss_roll_message = format_message(run_comparison(make_swiss_roll(300)[0].tolist()))
    assert "best kept by tsne" in swiss_roll_message
    assert "about as well" not in swiss_roll_message
    assert "For axes that can be read" in swiss_roll_message


def test_skipped_method_reports_reason():
    report = run_comparison(make_blobs(110, 110).tolist())
    rows = get_comparison_rows(report)
    assert list(rows)[-3:] == ["lda", "plsda", "isomap"]
    assert "group_col" in rows["lda"]["Remarks"]
    assert "n_neighbors" in rows["isomap"]["Remarks"]
    assert rows["isomap"]["Trustworthiness"] is rows["isomap"]["Seconds"] is None
    assert list_plotted_methods(report) == NUMERIC_METHODS - {"lda", "plsda", "isomap"}
    assert "isomap was left out" in format_message(report)


def test_single_axis_embedding_is_jittered():
    report = run_comparison([row for row in TEAS if row[1] != "Oolong"], group_col="Type")
    assert len(set(get_panels(report)["lda, one axis"].points[:, 1])) == 24
    assert "one axis" in get_comparison_rows(report)["lda"]["Remarks"]


def test_parameters_reach_methods_and_unused_ones_are_noted():
    report = run_comparison(TEAS, group_col="Type", perplexity=5, n_neighbors=20, normalize="minmax", k=3, n_iter=9)
    for method, method_options in (("tsne", {"perplexity": 5}), ("isomap", {"n_neighbors": 20})):
        run = xl_tsvd.fit(TEAS, method=method, group_col="Type", normalize="minmax", **method_options)
        np.testing.assert_allclose(get_panels(report)[method].points, run.embedding)
    assert [text.translate("en").split()[0] for text in report.message if "no effect" in text.translate("en")] == [
        "n_components=3",
        "n_iter=9",
    ]


def test_run_parameters_are_noted_and_do_not_skip_methods():
    options = {"component_names": "A, A", "n_clusters": 50, "plot_axes": "1,3", "ellipses": "hotelling"}
    report = run_comparison(TEAS[:21], group_col="Type", **options)
    assert list_plotted_methods(report) == list_plotted_methods(run_comparison(TEAS[:21], group_col="Type"))
    assert all(f"{key}=" in format_message(report) for key in options)


def test_subsample_preserves_groups(monkeypatch):
    monkeypatch.setattr(comparison, "MAX_COMPARED_SAMPLES", 60)
    points = np.column_stack(
        [make_blobs(200, 200, 200), np.arange(600) == 17]
    )  # the last column is constant in most subsamples
    rows = [[*"abcde", "g"], *([*point, "xyz"[i // 200]] for i, point in enumerate(points.tolist()))]
    report = run_comparison(rows, group_col="g")
    assert list_plotted_methods(report) == NUMERIC_METHODS
    assert "60 of the 600 samples" in format_message(report)
    assert report.processed.shape == (600, 5)
    plot = get_panels(report)["pca"]
    assert all(np.ptp(plot.points[np.equal(plot.groups, group)], axis=0).max() < 1 for group in "xyz")
    assert (get_panels(run_comparison(rows, group_col="g", random_state=1))["pca"].points != plot.points).any()


@pytest.mark.parametrize("cells", [10**6, 600])
@pytest.mark.parametrize("layout", ["ratings", "text"])
def test_wide_ratings_and_text_are_subsampled(layout, cells, monkeypatch):
    monkeypatch.setattr(comparison, "_MAX_COMPARED_CELLS", cells)
    monkeypatch.setattr(comparison, "_MIN_SUBSAMPLE_SIZE", 5)
    rows = SAMPLES[layout].build_rows("en")
    report = run_comparison(rows, layout=layout)
    # fa needs more rows than columns.
    assert list_plotted_methods(report) - {"fa", "ca"} == NUMERIC_METHODS - {"lda", "plsda", "fa"}
    assert ("drawn at random" in format_message(report)) == (
        report.processed.shape[0] * report.processed.shape[1] > cells
    )


@pytest.mark.parametrize(("shape", "code"), [((3, 4), "too_few_samples"), ((20, 1), "too_few_features")])
def test_small_table_raises_error(shape, code):
    with pytest.raises(xl_tsvd.InputError) as caught:
        run_comparison(np.random.default_rng(0).normal(size=shape).tolist())
    assert caught.value.code == code


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_compare_command_matches_repro_script(lang, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["template", "data.xlsx"])
    assert main(["compare", "data.xlsx", "--out", "out", "--lang", lang]) == 0
    runpy.run_path(str(next(tmp_path.glob("out/repro*.py"))))
    first, reproduced = (openpyxl.load_workbook(f"out/{name}_results.xlsx") for name in ("tsvd", "repro"))
    assert first.sheetnames[:3] == ["Comparison", "Charts", "Metrics"]
    assert [row[:3] for row in first["Comparison"].values] == [row[:3] for row in reproduced["Comparison"].values]
    assert (tmp_path / "out" / "plots" / "comparison.png").exists()
