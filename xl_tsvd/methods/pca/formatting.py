"""Formats names and numbers for the Summary paragraphs."""

from xl_tsvd.i18n import DisplayText, Message

BRACKETED = Message("{} ({})")
QUOTED = Message("{}", context="feature name")


def format_named_value(name: DisplayText, value: float) -> Message:
    return BRACKETED.format(QUOTED.format(name), format_number(value))


def format_number(value: float) -> str:
    return (f"{value:.3f}" if 0.01 <= abs(value) < 1e6 else f"{value:.3g}").replace("-", "−")


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
