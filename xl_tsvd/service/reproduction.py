"""Repeats a run from the inputs and parameters of its repro script."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from xl_tsvd.config.options import Options, resolve_settings
from xl_tsvd.config.parameters import EXCLUDE, LANG, LAYOUT
from xl_tsvd.errors import InputError, use_language
from xl_tsvd.i18n import Message
from xl_tsvd.service.jobs import run_job
from xl_tsvd.service.legacy_scripts import run_legacy_script
from xl_tsvd.service.loading import InputTable
from xl_tsvd.service.output import OutputTarget, export_report


def reproduce_run(
    job: str, input_path: Path, new_rows_path: Path | None, output_path: Path, parameters: Options, **location: str
) -> None:
    """`location` holds the `sheet`, `range` and `encoding` of `input_path`."""
    settings = resolve_settings(_list_legacy_defaults(parameters), parameters)
    with use_language(settings[LANG]):
        if output_path.exists() and output_path.samefile(input_path):
            message = Message("OUTPUT_FILE must not be INPUT_FILE.")
            raise InputError(message, code="output_exists")
        table = _load_saved_input(input_path, **location)
        new_rows = _load_saved_input(new_rows_path) if new_rows_path else None
        run = partial(run_job, job, table, new_rows=new_rows)
        # A script without the key `exclude` predates the current detection of rows and columns.
        is_legacy = EXCLUDE.key not in parameters and settings[LAYOUT] in {"table", "ratings"}
        report = run_legacy_script(run, settings, input_path) if is_legacy else run(settings)
    export_report(report, OutputTarget("workbook", output_path), table.origin, new_rows.origin if new_rows else None)


def _list_legacy_defaults(parameters: Options) -> Options:
    """A script lists every key of its release, so an absent key takes the behavior from before the key existed."""
    return {
        "ranking": "components" if parameters.get("method") == "pca" else None,
        "missing_codes": None if parameters.get("layout") in {"long", "text"} else "none",
        "exclude_rows": "none",
        "duplicates": "sum" if parameters.get("layout") == "long" else None,
    }


def _load_saved_input(path: Path, **location: str) -> InputTable:
    from xl_tsvd.io import snapshot
    from xl_tsvd.io.readers import FileSource

    origin = FileSource(path, **location)
    if path.suffix == ".npz":
        from scipy.sparse import load_npz

        return InputTable(load_npz(path), origin=origin)
    # Scripts of the first release read a copy of the source file instead of a snapshot. That release accepted
    # a header with more names than fields.
    grid = snapshot.read_snapshot(path) if path.suffix == snapshot.SNAPSHOT_SUFFIX else origin.read_table().grid
    return InputTable(replace(grid, field_count=None), origin=origin)
