"""`xl-tsvd app` for pythonw.exe, which has no standard streams: an error is displayed in a message box."""

import io
import sys
import traceback

import win32api
import win32con


def open_page(arguments: list[str]) -> int:
    sys.stdout = io.StringIO()
    sys.stderr = error_output = io.StringIO()
    try:
        from xl_tsvd.cli import main

        exit_status = main(["app", *arguments])
    except Exception:
        traceback.print_exc(limit=-3)
        exit_status = 1
    if exit_status:
        win32api.MessageBox(0, error_output.getvalue()[-2000:], "xl-tsvd", win32con.MB_ICONERROR)
    return exit_status


if __name__ == "__main__":
    sys.exit(open_page(sys.argv[1:]))
