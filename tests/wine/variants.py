"""Encodes COM Variants as VBA does. pywin32 can neither create an error value nor distinguish one from a number."""

import ctypes
import struct
from array import array
from ctypes import c_int, c_uint, c_void_p, c_wchar_p
from datetime import datetime
from itertools import chain

from xl_tsvd.datatypes import CellError
from xl_tsvd.excel.boundary import ERROR_NUMBERS, OMITTED_ARGUMENT

LONG, DOUBLE, DATE, STRING, ERROR, BOOLEAN, VARIANT, BYTE = 3, 5, 7, 8, 10, 11, 12, 17
ARRAY, VARIANT_SIZE = 0x2000, 24

ole = ctypes.WinDLL("oleaut32")
ole.SysAllocString.restype = ole.SafeArrayCreate.restype = c_void_p


class SafeArray(ctypes.Structure):
    _fields_ = (
        ("dimensions", ctypes.c_ushort),
        ("other_fields", c_uint * 2),
        ("data", c_void_p),
        ("bounds", c_int * 4),
    )


def encode_variant(value):
    """A tuple is VBA's Array(), a list of lists is a range's Value, and `...` is an omitted argument."""
    match value:
        case float():
            return _pack_variant(DOUBLE, "d", value)
        case bool():
            return _pack_variant(BOOLEAN, "q", -value)
        case int():
            return _pack_variant(LONG, "q", value)
        case str():
            return _pack_variant(STRING, "Q", ole.SysAllocString(c_wchar_p(value)))
        case datetime():
            return _pack_variant(DATE, "d", (value - datetime(1899, 12, 30)).total_seconds() / 86400)
        case CellError(code):
            return _pack_variant(ERROR, "q", ERROR_NUMBERS[code])
        case bytes():
            return _create_safe_array(BYTE, value, len(value), 0)
        case array():
            return _create_safe_array(DOUBLE, value.tobytes(), len(value), 0)
        case tuple():
            return _create_safe_array(VARIANT, b"".join(map(encode_variant, value)), len(value), 0)
        case list():
            cells = chain.from_iterable(zip(*value, strict=True))
            return _create_safe_array(VARIANT, b"".join(map(encode_variant, cells)), len(value), 1, len(value[0]), 1)
    return _pack_variant(ERROR, "q", OMITTED_ARGUMENT) if value is ... else bytes(VARIANT_SIZE)


def decode_variant(raw):
    """Supports only the types that Excel displays unchanged, and Long."""
    vartype, address = struct.unpack_from("H6xQ", raw)
    if vartype == ARRAY | VARIANT:
        safe_array = SafeArray.from_address(address)
        width, height = safe_array.bounds[0], safe_array.bounds[2] if safe_array.dimensions == 2 else 1
        data = ctypes.string_at(safe_array.data, VARIANT_SIZE * width * height)
        cells = [decode_variant(data[start : start + VARIANT_SIZE]) for start in range(0, len(data), VARIANT_SIZE)]
        return [cells[row::height] for row in range(height)] if safe_array.dimensions == 2 else tuple(cells)
    if vartype == STRING:
        return ctypes.wstring_at(address) if address else ""
    return struct.unpack_from({DOUBLE: "8xd", LONG: "8xi", BOOLEAN: "8x?"}[vartype], raw)[0]


def _pack_variant(vartype, struct_format, value):
    return struct.pack(f"H6x{struct_format}8x", vartype, value)


def _create_safe_array(vartype, data, *bounds):
    address = ole.SafeArrayCreate(vartype, len(bounds) // 2, (c_int * len(bounds))(*bounds))
    ctypes.memmove(SafeArray.from_address(address).data, data, len(data))
    return _pack_variant(ARRAY | vartype, "Q", address)
