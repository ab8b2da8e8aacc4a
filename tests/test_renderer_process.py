"""The subprocess that renders the command line's charts."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from xl_tsvd import InputError, plotting, service
from xl_tsvd.cli import main
from xl_tsvd.cli.renderer_process import RendererProcess, render_in_subprocess
from xl_tsvd.report.chart import Scatter

PLOT = Scatter(np.random.default_rng(0).normal(size=(20, 2)), ["x", "\U0010fffd"])


def test_subprocess_matches_local_results_and_propagates_exceptions():
    expected_files = {name: plotting.render_chart(PLOT, "en", name) for name in ("png", "svg")}
    (expected_warning,) = plotting.list_font_warnings([PLOT], "en")
    with render_in_subprocess() as renderer:
        with pytest.raises(ZeroDivisionError):
            renderer.call_function(divmod, 1, 0)
        assert plotting.render_formats(PLOT, "en", ["png", "svg"]) == expected_files
        (warning,) = plotting.list_font_warnings([PLOT], "en")
    assert warning.translate("en") == expected_warning.translate("en")
    assert renderer.process.returncode is not None
    assert plotting.render_chart(PLOT, "en") == expected_files["png"]


def test_pickled_plot_excludes_the_input_table(tmp_path):
    values = np.random.default_rng(0).integers(100, size=(20_000, 30))
    rows = [f"sample {index}," + ",".join(map(str, row)) for index, row in enumerate(values.tolist())]
    (tmp_path / "data.csv").write_text("\n".join([",".join(["name", *(f"f{i}" for i in range(30))]), *rows]))
    table = service.load_table(tmp_path / "data.csv")
    request = pickle.dumps(service.run_job("run", table, table.resolve_settings({})).charts[0].plot)
    assert len(request) < values.nbytes / 4
    assert pickle.loads(request).labels[-1] == "sample 19999"


def test_subprocess_exits_at_end_of_stdin():
    renderer = RendererProcess()
    renderer.process.communicate(timeout=120)
    assert renderer.process.returncode == 0


def test_killed_subprocess_gives_an_error_and_no_output(tmp_path):
    with render_in_subprocess() as renderer:
        renderer.process.kill()
        with pytest.raises(InputError) as error:
            plotting.render_chart(PLOT, "en")
        assert main(["demo", "--out", str(tmp_path / "out")]) == 2
    assert error.value.code == "write_failed"
    assert list(tmp_path.iterdir()) == []


def test_command_imports_matplotlib_only_in_the_subprocess(tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit(9)")  # the working directory must not shadow modules
    code = "import sys, xl_tsvd.cli; print(xl_tsvd.cli.run_program(), 'matplotlib' in sys.modules)"
    command = [sys.executable, "-P", "-c", code, "demo", "--lang", "zh", "--out", "out"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert output.split()[-2:] == [b"0", b"False"]
    assert {path.suffix for path in (tmp_path / "out").glob("*/*")} == {".json", ".png", ".svg"}
