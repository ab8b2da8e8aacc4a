"""A fake pywin32 for xlwings' Windows engine."""

from contextlib import contextmanager
from datetime import datetime
from functools import cache
from types import FunctionType, MethodType
from unittest.mock import MagicMock

from tests.fake_excel import type_library
from tests.fake_excel.ranges import Record
from tests.fake_excel.wire import ExcelRuntimeError, InvalidCallError, RemoteObject, load_engine


class ComError(Exception):
    def __init__(self, text):
        self.hresult, self.excepinfo = -2147352567, (0, "Microsoft Excel", text, None, 0, -2146827284)
        super().__init__(self.hresult, "Exception occurred.", self.excepinfo, None)


class Dispatch:
    """Each property that is read or set, and each method that is called, is one round trip.

    Every access is validated against `types`, the object's possible classes in Excel's type library.
    """

    def __init__(self, target, wire, types):
        vars(self).update(_target=target, _wire=wire, _types=types)

    _oleobj_ = property(lambda self: RawDispatch(self))

    def __getattr__(self, name):
        if not name[0].isupper():
            raise AttributeError(name)
        member = vars(self._target).get(name, getattr(type(self._target), name, None))
        if isinstance(member, FunctionType | MethodType):
            return MethodType(lambda _, *args, **kwargs: self._call(name, args, kwargs), self)
        with self._round_trip(name):
            return self._marshal(getattr(self._target, name), type_library.check_read(self._types, name))

    def __setattr__(self, name, value):
        with self._round_trip(f"{name}="):
            type_library.check_write(self._types, name, value)
            if not hasattr(type(self._target), name):
                getattr(self._target, name)
            setattr(self._target, name, value)

    def __call__(self, *args):
        return self._call("Item", args, {})

    def __iter__(self):
        for item in self._target:
            with self._round_trip("Next"):
                proxy = self._marshal(item, type_library.get_item_types(self._types))
            yield proxy

    def _call(self, name, args, kwargs):
        with self._round_trip(name):
            types, method = type_library.check_call(self._types, name, args, kwargs), getattr(self._target, name)
            result = method(*map(_unmarshal, args), **{key: _unmarshal(value) for key, value in kwargs.items()})
            return self._marshal(result, types)

    def _marshal(self, value, types):
        return Dispatch(value, self._wire, types) if isinstance(value, RemoteObject) else value

    @contextmanager
    def _round_trip(self, name):
        try:
            with self._wire.round_trip(name):
                yield
        except ExcelRuntimeError as error:
            raise ComError(str(error)) from None


class RawDispatch:
    """PyIDispatch, whose caller specifies the LCID. Only `Application.Evaluate` and `Chart.HasAxis` are modelled."""

    def __init__(self, dispatch):
        self._dispatch = dispatch

    def GetIDsOfNames(self, *lcid_and_name):
        with self._dispatch._round_trip("GetIDsOfNames"):
            return {"Evaluate": 1, "HasAxis": 2}[lcid_and_name[-1]]

    def Invoke(self, dispatch_id, lcid, flags, returns_result, *arguments):
        type_library.check_call(self._dispatch._types, {1: "Evaluate", 2: "HasAxis"}[dispatch_id], arguments, {})
        if dispatch_id == 2 and returns_result:
            with self._dispatch._round_trip("HasAxis"):
                return self._dispatch._target.has_axis(arguments[0])
        if (dispatch_id, flags, returns_result) != (1, 1, True):
            raise InvalidCallError(f"Invoke({dispatch_id}, {lcid}, {flags}, {returns_result})")
        calculator = self._dispatch._target.calculator
        with self._dispatch._round_trip("Evaluate"):
            return calculator.evaluate_in_locale(*arguments, lcid or calculator.user_lcid)


def _unmarshal(value):
    value = getattr(value, "__dict__", {}).get("_inner", value)
    return value._target if isinstance(value, Dispatch) else value


@cache
def load_platform_engine():
    names = "ctypes pywintypes pythoncom win32api win32con win32gui win32process win32timezone xlwings._win32patch"
    libraries = {name: MagicMock() for name in [*names.split(), "win32com"]}
    client = libraries["win32com.client"] = libraries["win32com"].client
    client.CDispatch = client.DispatchBaseClass = libraries["xlwings._win32patch"].CoClassBaseClass = Dispatch
    libraries["pywintypes"].configure_mock(com_error=ComError, TimeType=datetime)
    libraries["pythoncom"].__file__ = ""
    libraries["win32con"].configure_mock(MB_OK=0, MB_ICONWARNING=0x30, MB_ICONINFORMATION=0x40)
    module = load_engine("_xlwindows", libraries)
    module.win32process = type("Process", (), {"GetWindowThreadProcessId": lambda hwnd: (1, 1)})
    module.pythoncom.CoInitialize = lambda: None
    return module


def connect_engine(excel, monkeypatch):
    def show_message_box(hwnd, text, title, style):
        assert hwnd == excel.application.Hwnd, "the message would raise another window over the results"
        excel.show_message(text, is_error=style == 0x30)
        return 1

    module = load_platform_engine()
    add_in = Dispatch(Record(Application=excel.application), excel.wire, ("Excel.Workbook",))
    monkeypatch.setattr(module, "BOOK_CALLER", add_in)
    monkeypatch.setattr(module, "win32api", Record(MessageBox=show_message_box))
    return module
