"""Reads layout=text: one document per row becomes a sparse documents × terms matrix."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.parameters import FEATURES, GROUP_COL, HEADER, LABEL_COL, STOP_WORDS, TEXT_COL, WEIGHTING
from xl_tsvd.config.value_types import normalize_text
from xl_tsvd.data.dataset import ColumnRecord, Dataset, TextColumn, TextDataset
from xl_tsvd.data.documents import terms
from xl_tsvd.data.documents.detection import find_documents
from xl_tsvd.data.grid import Grid
from xl_tsvd.data.table.cell_index import describe_rows
from xl_tsvd.data.table.columns import LazyList, read_groups, read_names, read_text, reject_error_cells
from xl_tsvd.data.table.number_parsing import CellType, classify_cell
from xl_tsvd.data.table.roles import ColumnRoles, assign_roles, describe_columns
from xl_tsvd.data.table.structure import TableStructure
from xl_tsvd.datatypes import Floats, Matrix
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message, join_messages

_EXCERPT_LENGTH = 60
_MAX_MARKER_LENGTH = 13  # of a missing-value marker or an error code
_WEIGHTING_DESCRIPTIONS = {
    "tfidf": Message("Terms were weighted by TF-IDF, and each document was scaled to length 1."),
    "counts": Message("Terms were counted, and not weighted."),
}


def read_documents(grid: Grid, settings: Settings) -> Dataset:
    structure, column = find_documents(grid, settings)
    stop_words, texts = _resolve_stop_words(settings[STOP_WORDS]), _read_texts(structure, column)
    counts, vocabulary = terms.count_terms(texts, stop_words)
    if not vocabulary:
        message = Message(
            "Column '{}' contains no terms; numbers, single letters and stop words such as 'the' are excluded. "
            "Set text_col to the column of documents."
        )
        raise InputError(message.format(structure.get_heading(column)), code="no_features", parameter=TEXT_COL.key)
    weights = _compute_idf(counts) if settings[WEIGHTING] == "tfidf" else None
    reader = _DocumentReader(structure.get_heading(column), vocabulary, weights, stop_words, settings)
    return reader.build_dataset(structure, column, texts, counts, settings)


@dataclass(frozen=True, eq=False)
class _DocumentReader:
    """The state of the training data that new documents need: column, vocabulary and IDF weights."""

    heading: str
    vocabulary: Sequence[str]
    weights: Floats | None
    stop_words: Collection[str]
    settings: Settings

    def read_new_rows(self, grid: Grid) -> Dataset:
        structure, column = find_documents(grid, self.settings.replace_value(HEADER, None), self.heading)
        texts, settings = _read_texts(structure, column), self.settings.replace_value(TEXT_COL, self.heading)
        for parameter in LABEL_COL, GROUP_COL:
            if settings[parameter] not in structure.headings:
                settings = settings.replace_value(parameter, "")
        return self.build_dataset(structure, column, texts, terms.count_known_terms(texts, self.vocabulary), settings)

    def build_dataset(
        self, structure: TableStructure, column: int, texts: list[str], counts: Matrix, settings: Settings
    ) -> Dataset:
        heading = structure.get_heading(column)
        roles = assign_roles(structure, settings.replace_value(FEATURES, (heading,)))
        groups, group_notes = read_groups(structure, roles.group)
        notes = [*structure.notes, *group_notes]
        if not settings[TEXT_COL] and set(structure.columns) - {column, roles.label, roles.group}:
            note = Message("The documents were read from '{}'. To use another column, set text_col.")
            notes.append(note.format(heading))
        if len(empty_rows := structure.rows[np.diff(counts.indptr) == 0]):
            note = Message("Documents with no terms were kept, and their scores are 0: {}.")
            notes.append(note.format(describe_rows(structure.cells, empty_rows.tolist())))
        return TextDataset(
            counts if self.weights is None else _apply_tfidf(counts, self.weights),
            self.vocabulary,
            structure.source,
            self.read_new_rows,
            read_names(structure, roles),
            groups,
            structure.to_locations(),
            metrics=[
                structure.describe_header(),
                (Message("Column of documents"), heading),
                (Message("Weighting"), settings[WEIGHTING]),
            ],
            notes=notes,
            preparation=[self._describe_preparation()],
            has_vocabulary=True,
            columns=LazyList(len(structure.columns), partial(_describe_columns, structure, roles)),
            excerpts=LazyList(len(texts), partial(_build_excerpts, texts)),
            texts=TextColumn(heading if structure.is_named else Message("Text"), texts),
        )

    def _describe_preparation(self) -> Message:
        sentence = Message("Each sample was a document and each feature a term{}; a negator was joined to its term{}.")
        jieba_clause = Message("; Chinese was segmented with jieba")
        stop_word_clause = Message("; stop words were removed")
        parts = jieba_clause if terms.has_chinese(self.vocabulary) else "", stop_word_clause if self.stop_words else ""
        return join_messages([sentence.format(*parts), _WEIGHTING_DESCRIPTIONS[self.settings[WEIGHTING]]])


def _describe_columns(structure: TableStructure, roles: ColumnRoles) -> list[ColumnRecord]:
    reasons = {
        "feature": Message("Holds the documents"),
        "ignored": Message("Not used by layout=text"),
    }
    return [
        replace(column, reason=reasons.get(column.role, column.reason)) for column in describe_columns(structure, roles)
    ]


def _build_excerpts(texts: Sequence[str]) -> list[str]:
    starts = (" ".join(text.split(maxsplit=_EXCERPT_LENGTH)) for text in texts)
    return [start if len(start) <= _EXCERPT_LENGTH else start[: _EXCERPT_LENGTH - 1] + "…" for start in starts]


def _resolve_stop_words(requested: Sequence[str]) -> frozenset[str]:
    words = [normalize_text(text) for text in requested if normalize_text(text) != "none"]
    custom_words = frozenset([*words, *terms.count_terms(words, ())[1]] if words else ())
    return custom_words if len(words) < len(requested) else custom_words | terms.STOP_WORDS


def _read_texts(structure: TableStructure, column: int) -> list[str]:
    """Read `column`, replacing missing-value markers such as `n/a` with empty documents."""
    texts = list(read_text(structure, column))
    short_texts = {text for text in texts if len(text) <= _MAX_MARKER_LENGTH and (len(text) <= 5 or text.isascii())}
    reject_error_cells(structure, column, short_texts)
    markers = {text for text in short_texts if classify_cell(text.rstrip(" .。!！") or text) is CellType.MISSING}
    return ["" if text in markers else text for text in texts] if markers else texts


def _compute_idf(counts: Matrix) -> Floats:
    """Return scikit-learn's smoothed IDF. Empty documents are not counted, so that they do not affect any score."""
    documents = np.count_nonzero(np.diff(counts.indptr))
    return np.log((1 + documents) / (1 + np.bincount(counts.indices))) + 1


def _apply_tfidf(counts: Matrix, weights: Floats) -> Matrix:
    values, term_counts = counts.data * weights[counts.indices], np.diff(counts.indptr)
    norms = np.sqrt(np.add.reduceat(values**2, counts.indptr[:-1][term_counts > 0]))
    values /= norms.repeat(term_counts[term_counts > 0])
    return type(counts)((values, counts.indices, counts.indptr), shape=counts.shape)
