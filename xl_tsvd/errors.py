"""The exception that hosts display to users."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from xl_tsvd.i18n import Message


@dataclass(frozen=True)
class Choice:
    """One resolution of an ambiguity."""

    label: Message
    options: Mapping[str, str]  # parameter values as a user would type them, by key


class InputError(ValueError):
    """Input that cannot be used.

    `code` is a stable identifier such as `missing_value`, `parameter` the key that resolves the error, and `cell` the
    A1 address of the cell at fault. An error with `choices` is a question: the input is valid but ambiguous.
    """

    def __init__(
        self,
        message: Message,
        *,
        code: str,
        parameter: str | None = None,
        cell: str | None = None,
        choices: Sequence[Choice] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.parameter = parameter
        self.cell = cell
        self.choices = choices
        self.lang: str | None = None

    def __str__(self) -> str:
        return self.message.translate(self.lang or "en")

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), code=self.code), (self.message,), self.__dict__


@contextmanager
def use_language(lang: str) -> Iterator[None]:
    """Set `InputError.lang` to `lang` on errors raised in this context, unless it is already set."""
    try:
        yield
    except InputError as error:
        error.lang = error.lang or lang
        raise
