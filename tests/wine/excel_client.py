"""Runs in Windows Python in place of Excel: connects to the server with the constants of a built add-in."""

import base64
import ctypes
import pickle
import struct
import sys
import time
import traceback
import weakref
from contextlib import ExitStack
from ctypes import c_int, c_void_p
from pathlib import Path

import pythoncom
import win32api
import win32con
import win32event
from pyopenvba import ExcelFile
from variants import VARIANT_SIZE, decode_variant, encode_variant, ole
from win32com.client.dynamic import DumbDispatch as Dispatch
from win32com.server.util import wrap

from xl_tsvd.excel.addin.client import call_udf, start_server
from xl_tsvd.excel.addin.source import read_vba_constant

VBA_INVOKE_FLAGS = pythoncom.DISPATCH_METHOD | pythoncom.DISPATCH_PROPERTYGET
INVOKE = ctypes.WINFUNCTYPE(c_int, c_int, c_void_p, c_int, c_int, *[c_void_p] * 4)(6, "Invoke")


class ExcelClient:
    def __init__(self):
        self.servers = ExitStack()

    def wait_until_ready(self):
        """Return once this process has started, so that its startup is not timed."""

    def connect(self, addin_path, command=None):
        """Connect as VBA does before each call. Return the duration in seconds."""
        with ExcelFile(addin_path) as addin_file:
            bridge = addin_file.get_module("Bridge")
        dll = Path(read_vba_constant(bridge, "DLL_DIRECTORY"), read_vba_constant(bridge, "DLL_NAME"))
        directory, command = (
            read_vba_constant(bridge, "PYTHON_DIRECTORY"),
            command or read_vba_constant(bridge, "SERVER_COMMAND"),
        )
        start_time = time.perf_counter()
        self.server = self.servers.enter_context(start_server(dll, directory, command))
        self.dispatch = pythoncom.ObjectFromAddress(self.server, pythoncom.IID_IDispatch)
        self.dispatch_id = self.dispatch.GetIDsOfNames("CallUDF")
        return time.perf_counter() - start_time

    def call(self, *arguments):
        """Return the result of CallUDF and its duration in seconds, excluding Variant conversion."""
        encoded_arguments = ctypes.create_string_buffer(b"".join(map(encode_variant, reversed(arguments))))
        parameters = struct.pack("QQII", ctypes.addressof(encoded_arguments), 0, len(arguments), 0)
        result, exception_info = ctypes.create_string_buffer(VARIANT_SIZE), (c_void_p * 8)()
        start_time = time.perf_counter()
        status = INVOKE(
            c_void_p(self.server),
            self.dispatch_id,
            bytes(16),
            0,
            VBA_INVOKE_FLAGS,
            parameters,
            result,
            exception_info,
            None,
        )
        seconds = time.perf_counter() - start_time
        if status:
            raise OSError(hex(status % 2**32), exception_info[2] and ctypes.wstring_at(exception_info[2]))
        value = decode_variant(result.raw)
        for variant in (result, ctypes.byref(encoded_arguments, VARIANT_SIZE * (len(arguments) - 3))):
            ole.VariantClear(variant)
        return value, seconds

    def evaluate(self, expression):
        """Evaluate `expression` in the server process, and return the result as a string."""
        server = Dispatch(self.dispatch)
        return server.Str(server.Eval(expression))

    def stop_server(self):
        process = win32api.OpenProcess(win32con.SYNCHRONIZE, False, int(self.evaluate("__import__('os').getpid()")))
        Dispatch(self.dispatch).Exec("import win32api; win32api.PostQuitMessage(0)")
        win32event.WaitForSingleObject(process, win32event.INFINITE)

    def run_action(self, setup_code, action_arguments, recalculation):
        """Return the message and recalculation result, the final settings, and whether the workbook is referenced."""
        events, settings = [], {"ActiveWorkbook": None, "StatusBar": "starting", "ReferenceStyle": -4150, "Hwnd": 0}

        class Application:
            _public_methods_, _public_attrs_ = (), tuple(settings)

        class Workbook:
            _public_methods_, _public_attrs_ = ("Recalculate",), ("Application",)

            def Recalculate(_, message):
                events.extend([message, self.call(*recalculation)[0]])

        Dispatch(self.dispatch).Exec(f"exec({setup_code!r}, {{}})")
        application, workbook = Application(), Workbook()
        application.__dict__, workbook.Application = settings, wrap(application)
        workbook_reference = weakref.ref(workbook)
        call_udf(self.server, *action_arguments, wrap(workbook))
        del workbook
        return events, settings, workbook_reference() is not None


if __name__ == "__main__":
    client = ExcelClient()
    with client.servers:
        for line in sys.stdin:
            name, arguments = pickle.loads(base64.b64decode(line))
            try:
                print("result", base64.b64encode(pickle.dumps(getattr(client, name)(*arguments))).decode(), flush=True)
            except Exception:
                print(traceback.format_exc(), "failed", sep="\n", flush=True)
