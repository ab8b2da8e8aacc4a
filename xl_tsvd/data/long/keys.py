"""Encodes the user and item columns as integer codes, and detects summary rows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from xl_tsvd.data.table import vocabulary
from xl_tsvd.data.table.columns import read_text
from xl_tsvd.data.table.number_parsing import format_cell
from xl_tsvd.data.table.structure import TableStructure
from xl_tsvd.datatypes import Floats, Indices, Mask

MISSING_INDEX = -1
_SUMMARY_STEMS = re.compile("|".join([*vocabulary.SUMMARY_STEMS, "all", "标准差"]))
_SUMMARY_PATTERNS = (vocabulary.SUMMARY, vocabulary.TOTAL, vocabulary.AVERAGE, vocabulary.STATISTIC)


@dataclass(frozen=True, eq=False)
class Keys:
    codes: Indices  # each row's index into `names`, or MISSING_INDEX
    names: Sequence[str]

    def select_rows(self, mask: Mask) -> "Keys":
        """Select the rows in `mask`, and drop the names that become unused."""
        if mask.all():
            return self
        used, codes = np.unique(self.codes[mask], return_inverse=True)
        return Keys(codes, [self.names[code] for code in used.tolist()])

    def encode_with(self, names: Sequence[str]) -> Indices:
        """Return each row's index into `names`, or MISSING_INDEX."""
        indices = {name: index for index, name in enumerate(names)}
        return np.array([indices.get(name, MISSING_INDEX) for name in self.names], np.intp)[self.codes]

    def sort_names(self) -> list[str]:
        """Return the integer names in numeric order, then the others alphabetically."""
        return sorted(self.names, key=lambda name: (not name.isdecimal(), name.isdecimal() and len(name), name))


def read_keys(structure: TableStructure, column: int) -> Keys:
    """Encode `column` in order of first appearance, ignoring surrounding spaces."""
    numbers = structure.grid.numbers[structure.rows, column]
    if (np.abs(numbers) < 1e15).all() and (numbers == numbers.round()).all():
        integers, first_indices, codes = np.unique(numbers.astype(np.int64), return_index=True, return_inverse=True)
        order = first_indices.argsort()
        return Keys(order.argsort()[codes], list(map(str, integers[order].tolist())))
    indices: dict[str, int] = defaultdict(count().__next__, {"": MISSING_INDEX})
    texts = map(str.strip, read_text(structure, column))
    return Keys(np.fromiter(map(indices.__getitem__, texts), np.intp, len(numbers)), list(indices)[1:])


def find_totals(structure: TableStructure, users: Keys, items: Keys, values: Floats) -> Mask:
    """Return the mask of summary rows.

    An ambiguous name such as `Total` can be an item, so it counts only if the other key is blank or the values match.
    """
    totals = np.zeros(len(values), bool)
    candidates = []
    for keys, other_keys in (users, items), (items, users):
        summary_names = _find_summary_names(keys.names)
        totals |= np.isin(keys.codes, list(summary_names)) & (other_keys.codes == MISSING_INDEX)
        totals |= np.isin(
            keys.codes, [code for code, name in summary_names.items() if vocabulary.SUMMARY.fullmatch(name)]
        )
        candidates += [(keys.codes == code, other_keys) for code, name in summary_names.items() if " " not in name][:20]
    has_no_keys = (users.codes == MISSING_INDEX) & (items.codes == MISSING_INDEX)
    totals[has_no_keys] = _match_summary_rows(structure, structure.rows[has_no_keys])
    is_data = ~(totals | has_no_keys | np.isnan(values))
    for mask, _ in candidates:
        is_data &= ~mask
    for mask, other_keys in candidates:
        if _is_aggregate(mask, other_keys, values, is_data):
            totals |= mask
    return totals | (has_no_keys & np.isclose(values, values[is_data].sum(), rtol=1e-6))


def _match_summary_rows(structure: TableStructure, rows: Indices) -> Mask:
    """Return which of `rows` have a summary name in any column."""
    is_summary = np.zeros(len(rows), bool)
    for column in structure.columns:
        indices, cells = structure.cells.get_non_numeric(column, rows)
        is_summary[indices[list(_find_summary_names(list(map(format_cell, cells))))]] = True
    return is_summary


def _find_summary_names(names: Sequence[str]) -> dict[int, str]:
    if not _SUMMARY_STEMS.search("\n".join(names).lower()):
        return {}
    summary_names = {
        code: vocabulary.normalize_heading(name)
        for code, name in enumerate(names)
        if _SUMMARY_STEMS.search(name.lower())
    }
    return {
        code: name
        for code, name in summary_names.items()
        if any(pattern.fullmatch(name) for pattern in _SUMMARY_PATTERNS)
    }


def _is_aggregate(mask: Mask, other_keys: Keys, values: Floats, is_data: Mask) -> bool:
    """Return whether each value in `mask` is the sum or mean of the data rows that have the same other key."""
    groups, size = other_keys.codes + 1, len(other_keys.names) + 1
    sums = np.bincount(groups[is_data], values[is_data], size)[groups[mask]]
    counts = np.bincount(groups[is_data], minlength=size)[groups[mask]]
    actual, sums, counts = values[mask][counts > 0], sums[counts > 0], counts[counts > 0]
    is_match = np.allclose(actual, sums, rtol=1e-3) or np.allclose(actual, sums / counts, rtol=1e-3, atol=0.005)
    return bool(is_match and (counts > 1).any())
