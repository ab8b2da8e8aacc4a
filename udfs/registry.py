"""Declares worksheet functions: their help, error handling and registration with xlwings."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, get_system_language

from .marshalling import FAILURE_CELL, Rows, encode_result

FormulaFunction = Callable[..., Rows]

_ARGUMENT_HELP = {
    "data": Message("The table, with or without its header row and label column. Whole columns such as A:E are fine."),
    "k": Message("Optional. The number of components (2 if left out), or a share of the variance such as 90%."),
    "options": Message(
        'Optional. Text such as "normalize=none; method=pca", or a range of keys and values such as TSVD_OPTIONS.'
    ),
    "name": Message('The name of a result sheet, such as "Loadings".'),
    "share": Message("The share of the variance to reach, such as 90%."),
    "new_rows": Message("Rows with the same columns as the data."),
    "who": Message("A row's label, a new row of values, or for layout=text a query."),
    "top": Message("Optional. How many to list (10 if left out)."),
    "matrix": Message("A square, symmetric matrix."),
}
_NO_MEMORY = Message("There is not enough memory for this table.")
_UNEXPECTED = Message("xl-tsvd failed unexpectedly: {!r}")


@dataclass(frozen=True)
class Argument:
    name: str
    optional: bool
    help: Message


@dataclass(frozen=True)
class WorksheetFunction:
    call: FormulaFunction
    help: Message
    arguments: tuple[Argument, ...]


FUNCTIONS: dict[str, WorksheetFunction] = {}


def declare_formula(help: Message, name: str = "") -> Callable[[FormulaFunction], FormulaFunction]:
    def register_function(function: FormulaFunction) -> FormulaFunction:
        @functools.wraps(function)
        def call_function(*args: Any, **kwargs: Any) -> Rows:
            signature.bind(*args, **kwargs)  # an invalid call from Python raises TypeError
            try:
                return function(*args, **kwargs)
            except Exception as error:
                return [[FAILURE_CELL, " ".join(_format_error(error).splitlines())]]

        signature = inspect.signature(function)
        arguments = tuple(
            Argument(parameter.name, parameter.default is None, _ARGUMENT_HELP[parameter.name])
            for parameter in signature.parameters.values()
        )
        call_function.__name__ = call_function.__qualname__ = name or function.__name__
        call_function.__doc__ = help.translate("en")
        FUNCTIONS[call_function.__name__] = WorksheetFunction(call_function, help, arguments)
        return call_function

    return register_function


def _format_error(error: Exception) -> str:
    if isinstance(error, InputError):
        return error.message.translate(error.lang or get_system_language())
    message = _NO_MEMORY if isinstance(error, MemoryError) else _UNEXPECTED.format(error)
    return message.translate(get_system_language())


def register_with_xlwings() -> None:
    """Register with raw values both ways, because xlwings' converters visit every cell and discard error values."""
    import xlwings as xw
    from xlwings.conversion import Converter, RawValueAccessor

    result_converter = type(
        "Result", (Converter,), {"base": RawValueAccessor, "write_value": lambda rows, _: encode_result(rows)}
    )
    for function in FUNCTIONS.values():
        xw.func(function.call)
        xw.ret(result_converter)(function.call)
        for argument in function.arguments:
            xw.arg(argument.name, "raw")(function.call)
