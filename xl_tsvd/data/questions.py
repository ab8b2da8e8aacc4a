"""Collects every open question about a table. A reader raises only the first one that it meets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.options import PARAMETERS
from xl_tsvd.errors import Choice, InputError
from xl_tsvd.i18n import Message, join_messages

T = TypeVar("T")

_MAX_QUESTION_COUNT = 20  # each question costs one more pass over the table


@dataclass(frozen=True, eq=False)
class ReadOutcome(Generic[T]):
    """The outcome of reading with the first choice of each of `questions`: either `result` or `error`."""

    settings: Settings  # with those choices applied
    questions: Sequence[InputError]
    result: T | None = None
    error: InputError | None = None

    def require_result(self) -> T:
        """Return `result`, or raise one InputError that lists the questions and then `error`."""
        if not self.questions and self.result is not None:
            return self.result
        if not self.questions and self.error:
            raise self.error
        first = self.questions[0]
        raise InputError(
            format_questions(self.questions, self.error),
            code=first.code,
            parameter=first.parameter,
            cell=first.cell,
            choices=first.choices,
        )


def collect_questions(read: Callable[[Settings], T], settings: Settings) -> ReadOutcome[T]:
    """Call `read` repeatedly, applying the first choice of each question that it raises."""
    questions: list[InputError] = []
    while len(questions) < _MAX_QUESTION_COUNT:
        try:
            return ReadOutcome(settings, questions, read(settings))
        except InputError as error:
            if not error.choices:
                return ReadOutcome(settings, questions, error=error)
            if any(error.message == question.message for question in questions):
                break
            questions.append(error)
            settings = _apply_options(settings, error.choices[0].options)
    return ReadOutcome(settings, questions)


@contextmanager
def list_choices() -> Iterator[None]:
    """Add the values to paste to a question raised in this context, for a reader whose settings are fixed."""
    try:
        yield
    except InputError as error:
        error.message = format_questions([error])
        raise


def format_questions(questions: Sequence[InputError], error: InputError | None = None) -> Message:
    """Return a line for each question, numbered if there are several, and an indented line for each choice."""
    lines = []
    for number, question in enumerate(questions, 1):
        lines.append(join_messages([f"{number}. " if len(questions) > 1 else "", question.message], ""))
        lines += map(_format_choice, question.choices)
    if error:
        lines.append(Message("With the first choices, this error remains: {}").format(error.message))
    return join_messages(lines, "\n")


def _format_choice(choice: Choice) -> Message:
    assignments = "; ".join(f"{key}={value}" for key, value in choice.options.items())
    return Message("  - {}: {}").format(choice.label, assignments)


def _apply_options(settings: Settings, options: Mapping[str, str]) -> Settings:
    for key, text in options.items():
        parameter = PARAMETERS[key]
        settings = settings.replace_value(parameter, parameter.parse_value(text or parameter.default))
    return settings
