import numpy as np
import pandas as pd
import pytest

from xl_tsvd.config.options import resolve_settings
from xl_tsvd.data.python_input import convert_to_grid
from xl_tsvd.report.table import NUMBER, SCIENTIFIC
from xl_tsvd.service.analysis import fit_data
from xl_tsvd.worksheets.layout import build_sheet

DATA = pd.DataFrame(np.random.default_rng(0).laplace(size=(60, 3)), columns=list("abc")).assign(kind=list("xyz") * 20)


@pytest.mark.parametrize(("unit", "style"), [(1, NUMBER), (1e5, SCIENTIFIC)])
@pytest.mark.parametrize(
    ("method", "name", "heading"),
    [
        ("lda", "Coefficients", "LD1 coefficient"),
        ("ica", "Mixing", "IC1 unmixing"),
        ("pca", "Loadings", "PC1 score coefficient"),
    ],
)
def test_small_coefficients_use_scientific_format(method, name, heading, unit, style):
    settings = resolve_settings({"method": method, "group_col": "kind", "normalize": "none", "scores": "standard"})
    table = fit_data(convert_to_grid(DATA.assign(a=DATA.a * unit)), settings).build_table(name)
    assert [block.style for block in build_sheet(name, table, "en").table.blocks if heading in block.headings] == [
        style
    ]
