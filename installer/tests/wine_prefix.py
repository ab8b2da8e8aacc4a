"""A fresh Wine prefix whose user name contains a space and Chinese characters."""

import json
import os
import subprocess
import time

from tests.wine import windows

USER_NAME = "张 三"
_READ_REGISTRY = """
import json, sys, winreg
with winreg.OpenKey(winreg.HKEY_CURRENT_USER, sys.argv[1]) as key:
    print(json.dumps(dict(winreg.EnumValue(key, index)[:2] for index in range(winreg.QueryInfoKey(key)[1]))))
"""


class WinePrefix:
    def __init__(self, directory):
        self.environment = os.environ | windows.ENVIRONMENT | {"WINEPREFIX": str(directory), "USER": USER_NAME}
        self.home = directory / "drive_c" / "users" / USER_NAME
        self.install_directory = self.home / "AppData/Local/Programs/xl-tsvd"
        self.runtime_directory = self.install_directory / "xl-tsvd-runtime"
        self.start_menu = self.home / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs"
        self.addin_path = self.home / "AppData/Roaming/Microsoft/Excel/XLSTART/xl-tsvd.xlam"

    def start(self, *command, cwd=None, **environment):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        environment = self.environment | environment
        return subprocess.Popen(
            ["wine", *map(str, command)], cwd=cwd, env=environment, encoding="utf-8", errors="replace", **pipes
        )

    def run(self, *command, expected_status=0, **options):
        """Return the output, without Wine's warning that it has no 32-bit support."""
        with self.start(*command, **options) as process:
            output, _ = process.communicate("", timeout=900)
        assert process.returncode == expected_status, output
        return output.rpartition('wine32:i386"\n')[2]

    def stop_processes(self):
        for flag in ("-k", "-w"):  # kill, then wait
            subprocess.run(["wineserver", flag], env=self.environment)

    def run_python(self, *arguments, **options):
        return self.run(self.runtime_directory / "python.exe", "-X", "utf8", *arguments, **options)

    def read_registry(self, key):
        """Return the values of `key`, a subkey of HKEY_CURRENT_USER, by name."""
        return json.loads(self.run_python("-c", _READ_REGISTRY, key))

    def write_registry(self, key, value, name=None):
        self.run("reg", "add", key, *(("/v", name) if name else ("/ve",)), "/d", value, "/f")


def wait_until(condition, timeout=300):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"The condition is still false after {timeout} s."
        time.sleep(0.2)
