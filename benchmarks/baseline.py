"""The `run` benchmark's reference scripts: python baseline.py plain|tuned tsvd|pca INPUT K OUTPUT_DIRECTORY.

Both read a table whose first column holds labels, standardize it, fit a truncated SVD, save two charts and write
a workbook of eight sheets. For pca they add the loadings and three charts. Neither validates its input, styles its
output or saves SVG files.

- `plain` does I/O with pandas and openpyxl, as most users' scripts do.
- `tuned` uses the fastest libraries found for each step: fastexcel or pyarrow to read, jetxl to write.

Each script imports only its own I/O libraries, because import time is measured.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA, TruncatedSVD

Sheets = dict[str, dict[str, Any]]  # sheet name -> column name -> values

_ROWS_PER_CHART = 40


def run_plain(method: str, input_path: Path, component_count: int, output_path: Path) -> None:
    import pandas as pd
    from openpyxl.drawing.image import Image

    table = pd.read_csv(input_path) if input_path.suffix == ".csv" else pd.read_excel(input_path, engine="openpyxl")
    labels = table.pop(table.columns[0])
    sheets = compute_sheets(method, labels, list(table.columns), table.to_numpy(float), component_count)
    with pd.ExcelWriter(output_path, engine="openpyxl") as writer:
        for sheet_name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(writer, sheet_name=sheet_name, index=False)
        for row, path in save_charts(sheets, output_path.parent).items():
            writer.sheets["Charts"].add_image(Image(path), f"C{row + 1}")


def run_tuned(method: str, input_path: Path, component_count: int, output_path: Path) -> None:
    import fastexcel
    import jetxl
    import pyarrow
    import pyarrow.csv

    if input_path.suffix == ".csv":
        table = pyarrow.csv.read_csv(input_path)
    else:
        table = fastexcel.read_excel(input_path).load_sheet(0).to_arrow()
    labels, *features = table.columns
    values = np.column_stack([feature.to_numpy() for feature in features])
    sheets = compute_sheets(method, labels, table.column_names[1:], values, component_count)
    specs: dict[str, Any] = {name: {"name": name, "data": pyarrow.table(columns)} for name, columns in sheets.items()}
    specs["Charts"]["images"] = [
        {"path": str(path), "from_row": row, "to_row": row + _ROWS_PER_CHART - 4, "from_col": 2, "to_col": 14}
        for row, path in save_charts(sheets, output_path.parent).items()
    ]
    jetxl.write_sheets_arrow(list(specs.values()), str(output_path), 2)  # 2 threads


def compute_sheets(method: str, labels: Any, feature_names: list[str], values: Any, component_count: int) -> Sheets:
    def to_columns(names: list[str], matrix: Any) -> dict[str, Any]:
        return dict(zip(names, matrix.T, strict=True))

    standardized = (values - values.mean(axis=0)) / values.std(axis=0)
    if method == "pca":
        model = PCA(component_count)
    else:
        model = TruncatedSVD(component_count, n_iter=5, tol=1e-6, random_state=42)
    scores, ratios = model.fit_transform(standardized), model.explained_variance_ratio_
    component_names = [f"{method.upper()}{number}" for number in range(1, component_count + 1)]
    sheets: Sheets = {
        "Parameters": {"key": ["n_components"], "value": [component_count]},
        "RawData": {"name": labels} | to_columns(feature_names, values),
        "ProcessedData": {"name": labels} | to_columns(feature_names, standardized),
        "Embedding": {"name": labels} | to_columns(component_names, scores),
        "Components": {"component": component_names} | to_columns(feature_names, model.components_),
        "ExplainedVariance": {"ratio": ratios, "cumulative": np.cumsum(ratios), "singular": model.singular_values_},
        "Metrics": {"key": ["total"], "value": [np.sum(ratios)]},
        "Charts": {"chart": ["embedding", "variance"]},
    }
    if method == "pca":
        loadings = model.components_.T * np.sqrt(model.explained_variance_)
        sheets["Loadings"] = {"feature": feature_names} | to_columns(component_names, loadings)
    return sheets


def save_charts(sheets: Sheets, output_directory: Path) -> dict[int, Path]:
    """Save the charts, and return their paths by anchor row."""
    figures: dict[str, Figure] = {}

    def create_axes(name: str) -> Any:
        return figures.setdefault(name, Figure()).add_subplot()

    component_names, variance = sheets["Components"]["component"], sheets["ExplainedVariance"]
    scores = [sheets["Embedding"][name] for name in component_names[:2]]
    create_axes("embedding_scatter").scatter(*scores, s=8)
    create_axes("explained_variance").plot(component_names, variance["ratio"], marker="o")
    if "Loadings" in sheets:
        loadings = np.array([sheets["Loadings"][name] for name in component_names])
        create_axes("scree").plot(component_names, variance["singular"] ** 2, marker="o")
        create_axes("loadings_heat_map").pcolormesh(loadings.T)
        biplot_axes = create_axes("biplot")
        biplot_axes.scatter(*scores, s=8)
        biplot_axes.quiver(*np.zeros_like(loadings[:2]), *loadings[:2])
    paths = {index * _ROWS_PER_CHART: output_directory / f"{name}.png" for index, name in enumerate(figures)}
    for figure, path in zip(figures.values(), paths.values(), strict=True):
        figure.savefig(path, dpi=150)
    return paths


if __name__ == "__main__":
    scripts = {"plain": run_plain, "tuned": run_tuned}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", choices=scripts)
    parser.add_argument("method", choices=["tsvd", "pca"])
    parser.add_argument("input_path", type=Path)
    parser.add_argument("component_count", type=int)
    parser.add_argument("output_directory", type=Path)
    arguments = parser.parse_args()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    workbook_path = arguments.output_directory / "tsvd_results.xlsx"
    scripts[arguments.script](arguments.method, arguments.input_path, arguments.component_count, workbook_path)
