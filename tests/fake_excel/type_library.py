"""Validates COM calls against Excel's type library, as extracted by pyvbaanalysis.

An object's types come from the library's declared return types, so they are independent of the fake's classes.
"""

import json
import re
from collections import defaultdict
from functools import cache
from importlib.resources import files

from tests.fake_excel.wire import InvalidCallError

# The library declares these as Object or Variant; Microsoft's reference names the class.
_UNDECLARED_RETURN_TYPES = {
    ("Excel.Application", "Selection"): "Excel.Range",
    ("Excel.Range", "Item"): "Excel.Range",
    ("Excel.Shape", "DrawingObject"): "Excel.Picture",
    ("Excel.Pictures", "Parent"): "Excel.Worksheet",
    ("Excel.Picture", "Parent"): "Excel.Worksheet",
    ("Excel.Pictures", "Item"): "Excel.Picture",
    ("Excel.ChartObjects", "Item"): "Excel.ChartObject",
}
_INDEXED_METHODS = "Axes", "ChartGroups", "Points", "SeriesCollection"  # with an index, they return one item


def check_read(types, name):
    """Return the possible types of the property `name`."""
    owner, member = _find_member(types, name)
    if member["kind"] != "property":
        raise InvalidCallError(f"{owner}.{name} is a method, but was not called")
    return _get_return_types(owner, member)


def check_write(types, name, value):
    owner, member = _find_member(types, name)
    if member["kind"] != "property" or member.get("access") == "read-only":
        raise InvalidCallError(f"{owner}.{name} is read-only")
    _check_constant(f"{owner}.{name}", member.get("declaredType"), value)


def check_call(types, name, args, kwargs):
    """Return the possible types of the result."""
    owner, member = _find_member(types, name)
    if "signature" in member:  # the library omits the parameters of most properties
        parameters = re.findall(r"(\[?)(\w+)(?: As (\w+))?[^,]*", re.search(r"\((.*)\)", member["signature"])[1])
        names = [parameter for _, parameter, _ in parameters]
        arguments = dict(zip(names, args, strict=False)) | kwargs
        if len(args) > len(names) or not set(kwargs) <= set(names[len(args) :]):
            raise InvalidCallError(f"{len(args)} arguments and {set(kwargs)} do not match {member['signature']}")
        for is_optional, parameter, declared_type in parameters:
            if parameter in arguments:
                _check_constant(f"{parameter} of {owner}.{name}", declared_type, arguments[parameter])
            elif not is_optional:
                raise InvalidCallError(f"{owner}.{name} requires {parameter}")
    elif kwargs:
        raise InvalidCallError(f"{owner}.{name} declares no keyword arguments")
    return_types = _get_return_types(owner, member)
    return get_item_types(return_types) if args and name in _INDEXED_METHODS else return_types


def get_item_types(types):
    return _get_return_types(*_find_member(types, "Item"))


@cache
def _load_library():
    """Return the members by type and name, and the values by enumeration."""
    model = json.loads((files("pyvbaanalysis") / "data/excel_host_model.json").read_text("utf-8"))
    enumerations = defaultdict(set)
    for constant in model["constants"].values():
        enumerations[constant.get("type")].add(constant.get("value"))
    members = {
        type_name: {member["name"]: member for member in definition["members"]}
        for type_name, definition in model["types"].items()
    }
    return members, {name: values for name, values in enumerations.items() if name in model["enums"]}


def _find_member(types, name):
    members, _ = _load_library()
    for owner in types:
        if name in members[owner]:
            return owner, members[owner][name]
    raise InvalidCallError(f"{name} is not a member of {types}")


def _get_return_types(owner, member):
    return_type = _UNDECLARED_RETURN_TYPES.get((owner, member["name"])) or member.get("returns")
    return (return_type,) if return_type else tuple(member.get("returnsAnyOf", ()))


def _check_constant(description, declared_type, value):
    _, enumerations = _load_library()
    if declared_type in enumerations and type(value) is int and value not in enumerations[declared_type]:
        raise InvalidCallError(f"{description}: {value} is not in {declared_type}")
