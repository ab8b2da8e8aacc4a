"""Generates the table of validation.md. Run `python -m docs.validate` with XL_TSVD_CORPUS set.

The reference values are in the tests. This runs them, and records the arguments of `approx` and `assert_allclose`.
"""

import os
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
# Test file in tests/ -> the method, data, reference and test name prefix of each row.
COMPARISONS = {
    "methods/test_tsvd.py": [
        ("`tsvd`", "Film ratings", "*Mining of Massive Datasets*, chapter 11", "ratings_match_textbook"),
        ("`tsvd`", "Generated", "scikit-learn `TruncatedSVD`", "results_match_sklearn"),
    ],
    "service/recommendation/test_published.py": [
        ("`tsvd` on text", "Nine titles", "Deerwester and others (1990); gensim", "cli_text_matches_published"),
    ],
    "methods/pca/test_published.py": [
        ("`pca`", "USArrests", "R `prcomp`", "us_arrests_matches_prcomp"),
        ("`pca`: scores, contributions, cos²", "decathlon", "FactoMineR `PCA`", "decathlon_matches_factominer"),
        ("`pca`: KMO, Bartlett's test", "Holzinger", "jamovi", "adequacy_matches_jamovi"),
        ("`pca`: varimax", "Holzinger", "R `varimax`", "varimax_matches_converged_r"),
        ("`pca`: promax", "Holzinger", "R `promax`, normalised", "promax_matches_r"),
        ("`pca`: T², Q", "mtcars", "mdatools", "mtcars_outlier_statistics"),
    ],
    "data/test_preprocessing.py": [
        ("`pca`: `hellinger`, `snv`", "dune, gasoline", "vegan `rda`; R `prcomp`", "published_variance_ratios"),
    ],
    "methods/fa/test_published.py": [
        ("`fa`: `paf`, `minres`", "bfi", "psych `fa`", "bfi_least_squares"),
        ("`fa`: `ml`, χ²", "bfi", "R `factanal`", "bfi_maximum_likelihood"),
        ("`fa`: oblimin, scores", "Holzinger", "GPArotation", "holzinger_oblimin"),
        ("`fa`, `pca`: quartimax, oblimin", "Holzinger", "GPArotation", "holzinger_rotations"),
        ("`fa`, `pca`: α, item statistics", "bfi", "psych `alpha`", "bfi_alpha"),
    ],
    "methods/test_correspondence.py": [
        ("`ca`", "children, HairEyeColor", "FactoMineR `CA`", "ca_matches_factominer"),
        ("`mca`", "tea, mtcars", "FactoMineR `MCA`", "mca_matches_factominer"),
        ("`famd`", "iris, mtcars", "FactoMineR `FAMD`", "famd_matches_factominer"),
    ],
    "methods/test_lda.py": [
        ("`lda`", "iris", "MASS `lda`", "iris_matches_mass"),
    ],
    "methods/test_plsda.py": [
        ("`plsda`: scores, VIP, Q²", "mtcars", "pls `plsr`", "mtcars_matches_r"),
    ],
    "methods/test_pcoa.py": [
        ("`pcoa`, PERMANOVA", "dune", "R `cmdscale`; vegan `adonis2`", "dune_matches_vegan"),
    ],
    "methods/manifold/test_isomap.py": [
        ("`isomap`", "Swiss roll", "scikit-learn `Isomap`", "embedding_and_transform_match_sklearn"),
    ],
    "methods/manifold/test_tsne.py": [
        ("`tsne`: input affinities", "Generated", "scikit-learn `TSNE`", "affinities_match_sklearn"),
    ],
    "methods/test_cur.py": [
        ("`cur`: C × U × R", "Ratings of rank 2", "The input matrix", "rank_two_matrix"),
    ],
}
ROWS = {f"tests/{file}::test_{prefix}": cells for file, rows in COMPARISONS.items() for *cells, prefix in rows}


class DifferenceRecorder:
    """A pytest plugin that selects the tests of `ROWS` and records their absolute differences by row."""

    def __init__(self):
        self.differences = defaultdict(list)
        self._row_key = None

    def pytest_configure(self):
        approx, assert_allclose, record_differences = (
            pytest.approx,
            np.testing.assert_allclose,
            self._record_differences,
        )

        class RecordingApprox:
            __array_ufunc__ = None  # makes `array == self` call `__eq__` once, with the whole array
            __hash__ = None

            def __init__(self, expected, **tolerances):
                self._expected, self._tolerances = expected, tolerances

            def __eq__(self, actual):
                record_differences(actual, self._expected)
                return actual == approx(self._expected, **self._tolerances)

        def assert_and_record(actual, expected, **tolerances):
            record_differences(actual, expected)
            assert_allclose(actual, expected, **tolerances)

        pytest.approx, np.testing.assert_allclose = RecordingApprox, assert_and_record

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if item.nodeid.startswith(tuple(ROWS))]

    def pytest_runtest_setup(self, item):
        self._row_key = next(key for key in ROWS if item.nodeid.startswith(key))

    def _record_differences(self, actual, expected):
        self.differences[self._row_key].extend(np.abs(np.asarray(actual, float) - np.asarray(expected, float)).flat)


def update_validation_page():
    os.environ["CI"] = "true"  # a missing data file must fail the run, not skip a test
    recorder = DifferenceRecorder()
    if exit_code := pytest.main(["-q", *(str(ROOT / "tests" / file) for file in COMPARISONS)], [recorder]):
        sys.exit(exit_code)
    table = "| Method | Data | Reference | Values | Largest difference |\n|---|---|---|--:|--:|\n"
    for key, cells in ROWS.items():
        differences = recorder.differences[key]
        table += f"| {' | '.join(cells)} | {len(differences):,} | {max(differences):.1e} |\n"
    path = ROOT / "docs/validation.md"
    page = re.sub(r"(?<=<!-- measured -->\n).*?(?=<!-- end -->)", table, path.read_text("utf-8"), flags=re.DOTALL)
    path.write_text(page, "utf-8")


if __name__ == "__main__":
    update_validation_page()
