"""The types that declare a parameter and hold the parameter values of a run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message

T = TypeVar("T")


@dataclass(frozen=True)
class ValueType(Generic[T]):
    """A parameter type. `parse_text` is the inverse of `format_value`, and raises ValueError on invalid text."""

    parse_text: Callable[[str], T]
    description: Message
    format_value: Callable[[T], str] = str
    choices: tuple[str, ...] = ()  # for a drop-down list


@dataclass(frozen=True, eq=False)
class Parameter(Generic[T]):
    key: str
    default: str  # parsed like user input
    value_type: ValueType[T]
    help: Message
    is_applicable: Callable[["Settings"], bool] = lambda _: True  # False if other settings make it ineffective
    short_flag: str = ""

    @cached_property
    def default_value(self) -> T:
        return self.value_type.parse_text(self.default)

    def parse_value(self, text: str) -> T:
        try:
            return self.value_type.parse_text(text.strip())
        except (ValueError, OverflowError):
            message = Message("{} must be {}, but is '{}'.")
            raise InputError(
                message.format(self.key, self.value_type.description, text), code="invalid_value", parameter=self.key
            ) from None


@dataclass(frozen=True)
class Settings:
    """Parsed parameter values. `settings[parameter]` falls back to the parameter's default."""

    values: Mapping[Parameter[Any], Any] = field(default_factory=dict)

    def __getitem__(self, parameter: Parameter[T]) -> T:
        return self.values.get(parameter, parameter.default_value)

    def format_value(self, parameter: Parameter[Any]) -> str:
        """Return text that `parameter.parse_value` parses to the current value."""
        return parameter.value_type.format_value(self[parameter]) if self.is_changed(parameter) else parameter.default

    def is_changed(self, parameter: Parameter[Any]) -> bool:
        return self[parameter] != parameter.default_value

    def replace_value(self, parameter: Parameter[T], value: T) -> "Settings":
        return Settings({**self.values, parameter: value})
