"""A COM client equivalent to Bridge.bas, for checking the server without Excel. Windows only."""

import ctypes
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import pythoncom

_START, _STOP = 1, -1


class Variant(ctypes.Structure):
    _fields_ = (("vartype", ctypes.c_uint64), ("value", ctypes.c_void_p), ("record_info", ctypes.c_void_p))


@contextmanager
def start_server(dll_path: Path, python_directory: Path, command: str) -> Iterator[int]:
    """Yield the address of the server's IDispatch, and stop the server on exit."""
    pythoncom.CoInitialize()
    activate = ctypes.WinDLL(str(dll_path)).XLPyDLLActivateAuto  # type: ignore[attr-defined,unused-ignore]
    result, ansi_command = Variant(), command.encode("mbcs")
    with chdir(python_directory):
        if activate(ctypes.byref(result), ansi_command, _START):
            raise OSError(ctypes.wstring_at(result.value))
    try:
        yield result.value
    finally:
        activate(ctypes.byref(result), ansi_command, _STOP)


def call_udf(address: int, *arguments: Any) -> Any:
    server = pythoncom.ObjectFromAddress(address, pythoncom.IID_IDispatch)
    return server.Invoke(server.GetIDsOfNames("CallUDF"), 0, pythoncom.DISPATCH_METHOD, True, *arguments)
