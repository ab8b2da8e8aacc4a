"""The fake Excel validates every COM call of the other tests against Excel's type library."""

import pytest

from tests.fake_excel import type_library
from tests.fake_excel.wire import InvalidCallError

RANGE = ("Excel.Range",)
INVALID_ACCESSES = {
    "member_of_another_class": lambda: type_library.check_read(RANGE, "UsedRange"),
    "member_of_a_returned_object": lambda: type_library.check_read(type_library.check_read(RANGE, "Font"), "Text"),
    "uncalled_method": lambda: type_library.check_read(RANGE, "Clear"),
    "read_only_property": lambda: type_library.check_write(RANGE, "Address", "A1"),
    "unknown_keyword": lambda: type_library.check_call(RANGE, "Copy", (), {"Target": None}),
    "extra_argument": lambda: type_library.check_call(RANGE, "Clear", (1,), {}),
    "missing_argument": lambda: type_library.check_call(RANGE, "SpecialCells", (), {}),
    "argument_outside_enumeration": lambda: type_library.check_call(RANGE, "SpecialCells", (13,), {}),
    "value_outside_enumeration": lambda: type_library.check_write(("Excel.Series",), "MarkerStyle", 99),
}


@pytest.mark.parametrize("access", INVALID_ACCESSES)
def test_invalid_access_is_rejected(access):
    with pytest.raises(InvalidCallError):
        INVALID_ACCESSES[access]()
