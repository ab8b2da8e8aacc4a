"""Composes sentences that contain cross-references or styled text."""

from collections.abc import Iterable, Sequence

from xl_tsvd.i18n import DisplayText, Message
from xl_tsvd.report.paper.document import Span


def fill_template(template: Message, lang: str, spans: Sequence[Span], *arguments: DisplayText) -> list[Span]:
    """Bind `spans` to the first placeholder of `template`, and `arguments` to the others."""
    before, _, after = template.format("\0", *arguments).translate(lang).partition("\0")
    return [before, *spans, after]


def join_spans(parts: Iterable[Sequence[Span]], separator: str) -> list[Span]:
    return [span for part in parts if part for span in (separator, *part)][1:]
