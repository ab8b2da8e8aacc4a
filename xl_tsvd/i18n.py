"""Translatable messages. English is in the source, and other languages are in the gettext catalogs under locale/.

A `Message` is translated when it is displayed, not when it is created. No language is global state, so concurrent
calls may use different languages, and one result can be displayed in several.
"""

import gettext
import locale
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

LANGUAGES = ("en", "zh")
CATALOG_DIRECTORY = Path(__file__).with_name("locale")
CATALOG_DOMAIN = "xl_tsvd"
_NO_TEMPLATE = ""  # named, because Babel warns about an empty literal


@dataclass(frozen=True)
class Message:
    """A `str.format` template and its arguments. `template` must be a literal, so that Babel can extract it."""

    template: str
    context: str | None = None  # distinguishes equal templates that have different translations
    arguments: tuple[object, ...] | None = field(default=None, kw_only=True)
    # Replaces this message in an export, if this one quotes cells that were not analysed.
    redacted: "Message | None" = field(default=None, kw_only=True, compare=False)

    def format(self, *arguments: object) -> "Message":
        """Bind the placeholders. An argument that is a `Message` is translated into the same language."""
        if self.arguments is not None:
            raise TypeError(f"The arguments of {self.template!r} are already bound.")
        return replace(self, arguments=arguments)

    def translate(self, lang: str) -> str:
        template = self._translate_template(_load_catalog(lang))
        if self.arguments is None:
            return template
        return template.format(*(_translate_argument(argument, lang) for argument in self.arguments))

    def _translate_template(self, catalog: gettext.NullTranslations) -> str:
        if self.context:
            return catalog.pgettext(self.context, self.template)
        return self.template and catalog.gettext(self.template)  # the empty ID holds the catalog's metadata


@dataclass(frozen=True)
class PluralMessage(Message):
    """A message whose form depends on `count`. Create it with `choose_plural`."""

    plural_template: str = ""
    count: int = 1

    def _translate_template(self, catalog: gettext.NullTranslations) -> str:
        return catalog.ngettext(self.template, self.plural_template, self.count)


@dataclass(frozen=True)
class JoinedMessage(Message):
    """The arguments, separated by `separator`. Create it with `join_messages`."""

    separator: "DisplayText" = ""

    def translate(self, lang: str) -> str:
        parts = (str(_translate_argument(part, lang)) for part in self.arguments or ())
        return translate_text(self.separator, lang).join(parts)


DisplayText = Message | str  # a str is the user's own text, or a name that is never translated
ProgressCallback = Callable[[Message], None]

EMPTY_MESSAGE = Message(_NO_TEMPLATE)
SENTENCE_SEPARATOR = Message("{} {}", context="between sentences").format("", "")
LIST_SEPARATOR = Message(", ", context="between list items")


def choose_plural(singular: str, plural: str, count: int) -> Message:
    """Return the form for `count`, like `ngettext`. Its placeholders are still unbound."""
    return PluralMessage(singular, plural_template=plural, count=count)


def ignore_progress(_: Message) -> None:
    """The default `ProgressCallback`."""


def translate_text(text: DisplayText, lang: str) -> str:
    return text.translate(lang) if isinstance(text, Message) else text


def join_messages(parts: Iterable[DisplayText], separator: DisplayText = SENTENCE_SEPARATOR) -> Message:
    """Join the non-empty messages and all strings among `parts`; by default, as the sentences of a paragraph."""
    arguments = tuple(part for part in parts if part != EMPTY_MESSAGE)
    return JoinedMessage(_NO_TEMPLATE, arguments=arguments, separator=separator) if arguments else EMPTY_MESSAGE


def format_list(items: Sequence[DisplayText], max_count: int = 8) -> Message:
    """List the first `max_count` items, followed by the count of the others."""
    prefix = join_messages(items[:max_count], LIST_SEPARATOR)
    if len(items) <= max_count:
        return prefix
    return Message("{0} and {1:,} more").format(prefix, len(items) - max_count, len(items))


def mark_private(message: Message, redacted: Message) -> Message:
    """Return `message`, to be exported as `redacted`, also where it is an argument of another message."""
    return replace(message, redacted=redacted)


def redact_text(value: T) -> T | Message:
    """Apply the substitutions of `mark_private`. Values other than messages are returned unchanged."""
    if not isinstance(value, Message):
        return value
    return value.redacted or replace(value, arguments=value.arguments and tuple(map(redact_text, value.arguments)))


def get_system_language() -> str:
    """Return the member of LANGUAGES that matches the user's locale, or `en`."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not name and sys.platform == "win32":
        import ctypes

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    if not name and sys.platform == "darwin":
        name = _read_macos_locale()  # Excel starts Python without LANG
    return next((lang for lang in LANGUAGES if name.lower().startswith(lang)), "en")


@cache
def _read_macos_locale() -> str:
    import subprocess

    return subprocess.run(["defaults", "read", "-g", "AppleLocale"], capture_output=True, text=True).stdout


def _translate_argument(argument: object, lang: str) -> object:
    return argument.translate(lang) if isinstance(argument, Message) else argument


@cache
def _load_catalog(lang: str) -> gettext.NullTranslations:
    if lang == "en":
        return gettext.NullTranslations()
    return gettext.translation(CATALOG_DOMAIN, CATALOG_DIRECTORY, [lang])
