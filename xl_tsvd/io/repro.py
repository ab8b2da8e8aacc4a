"""Writes the repro script, which repeats a run, and the input files that it reads."""

from pathlib import Path

from xl_tsvd.config.options import PARAMETERS
from xl_tsvd.config.parameters import LANG
from xl_tsvd.i18n import Message
from xl_tsvd.io import snapshot
from xl_tsvd.io.permissions import Modes
from xl_tsvd.io.snapshot import AnalysedInput, extract_input
from xl_tsvd.report.report import Report
from xl_tsvd.version import VERSION

INPUTS_DIRECTORY = "repro_inputs"
SCRIPT_NAME = Message("repro_tsvd.py")

_NEW_ROWS_NAME = f"new_rows{snapshot.SNAPSHOT_SUFFIX}"
_SCRIPT_DOCSTRING = Message(
    "Repeats the analysis in this folder, made with xl-tsvd {}. Run it with the Python that has xl-tsvd installed."
)
_SCRIPT_TEMPLATE = '''"""{purpose}"""

from pathlib import Path

import xl_tsvd

HERE = Path(__file__).resolve().parent
INPUT_FILE = HERE / {inputs!r} / {name!r}
OUTPUT_FILE = HERE / "repro_results.xlsx"
PARAMETERS = {{
{parameters}
}}

xl_tsvd.reproduce(INPUT_FILE, OUTPUT_FILE, PARAMETERS{extra_arguments})
'''


def write_repro(report: Report, analysed_input: AnalysedInput | None, output_directory: Path, modes: Modes) -> None:
    settings, input_directory = report.settings, output_directory / INPUTS_DIRECTORY
    input_directory.mkdir(modes.directory)
    input_name = f"data{snapshot.SNAPSHOT_SUFFIX}" if analysed_input else "data.npz"
    with modes.create_file(input_directory / input_name) as file:
        if analysed_input:
            snapshot.write_snapshot(file, analysed_input, (report.dataset.unprocessed or report.dataset).values)
            settings = snapshot.select_snapshot_columns(settings, analysed_input)
        else:
            from scipy.sparse import csr_array, save_npz

            save_npz(file, csr_array(report.dataset.values))
    arguments = [] if report.job == "run" else [f"job={report.job!r}"]
    if analysed_input and report.new_rows and (new_input := extract_input(report.new_rows, settings[LANG])):
        with modes.create_file(input_directory / _NEW_ROWS_NAME) as file:
            snapshot.write_snapshot(file, snapshot.align_headings(new_input, analysed_input), report.new_rows.values)
        arguments.append(f"new_rows=HERE / {INPUTS_DIRECTORY!r} / {_NEW_ROWS_NAME!r}")
    script = _SCRIPT_TEMPLATE.format(
        purpose=_SCRIPT_DOCSTRING.format(VERSION).translate(settings[LANG]),
        inputs=INPUTS_DIRECTORY,
        name=input_name,
        parameters="\n".join(
            f"    {key!r}: {settings.format_value(parameter)!r}," for key, parameter in PARAMETERS.items()
        ),
        extra_arguments="".join(f", {argument}" for argument in arguments),
    )
    with modes.create_file(output_directory / SCRIPT_NAME.translate(settings[LANG])) as file:
        file.write(script.encode())
