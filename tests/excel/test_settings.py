"""Excel's application settings: when they are overridden, and their recovery after Python is killed."""

import subprocess

import pytest

from tests.excel.live import make_workbook, read_app_settings
from xl_tsvd import server
from xl_tsvd.excel.addin.source import read_template
from xl_tsvd.service import jobs

mac_only = pytest.mark.parametrize("excel", ["mac"], indirect=True)


@pytest.mark.parametrize("action", ["run", "export", "selftest"])
def test_alerts_stay_enabled_while_user_can_quit_excel(excel, monkeypatch, action):
    """Quitting with alerts disabled discards unsaved changes. Only Windows blocks the user during an action."""
    alert_states = []

    def record_alerts(function):
        def wrapper(*args, **kwargs):
            alert_states.append(excel.application.DisplayAlerts)
            return function(*args, **kwargs)

        return wrapper

    monkeypatch.setitem(jobs.JOBS, "run", record_alerts(jobs.run_analysis))
    monkeypatch.setattr(excel, "show_message", record_alerts(excel.show_message))
    excel.open(make_workbook())
    excel.click(action)
    assert len(alert_states) >= 2
    assert set(alert_states) == {excel.is_mac}


def kill_during_write(excel):
    """Return the settings from before the action."""
    excel.open(make_workbook())
    excel.application.Calculation, excel.application.ReferenceStyle = 2, -4150
    original = read_app_settings(excel)
    excel.click_and_kill("run", lambda name: name == "value.set")
    assert all(value != original[name] for name, value in read_app_settings(excel).items())
    return original


@mac_only
def test_next_action_restores_settings_after_kill(excel):
    expected = kill_during_write(excel)
    excel.click("help")
    assert read_app_settings(excel) == expected


@mac_only
def test_restore_command_restores_settings_once(excel, monkeypatch, tmp_path):
    pytest.importorskip("fcntl")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(server, "load_xlwings", lambda: None)
    expected = kill_during_write(excel)
    server.COMMANDS["restore"]()
    assert read_app_settings(excel) == expected
    excel.application.Calculation = -4135
    excel.click("help")
    assert excel.application.Calculation == -4135


@mac_only
def test_completed_action_clears_saved_settings(excel):
    excel.open(make_workbook())
    excel.click("run")
    excel.application.Calculation = -4135
    excel.click("run")
    assert excel.application.Calculation == -4135


@pytest.mark.skipif("sys.platform == 'win32'")
@pytest.mark.parametrize(("action_command", "expected"), [("true", []), ("sh -c 'kill -9 $$'", ["restore", "alert"])])
def test_mac_script_runs_restore_command_after_kill(action_command, expected):
    expression = read_template("run_action.applescript").split("do shell script ")[-1].partition(' & ") > "')[0]
    variables = {"actionCommand": action_command, "restoreCommand": "echo restore", "alertCommand": "echo alert"}
    command = "".join(variables.get(term, term.strip('"')) for term in expression.split(" & ")) + ")"
    assert subprocess.run(["sh", "-c", command], capture_output=True, text=True).stdout.split() == expected
