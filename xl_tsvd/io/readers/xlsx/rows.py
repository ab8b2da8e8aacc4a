"""Vectorized scanner that extracts the cells from a block of canonical worksheet XML."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xl_tsvd.datatypes import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Area, Cell, CellError, Floats, Formula, Indices, Mask
from xl_tsvd.io.readers.batches import CellBatch, CorruptFileError, is_inside_area
from xl_tsvd.io.readers.digits import ByteBuffer
from xl_tsvd.io.readers.xlsx.formats import NumberConverter, parse_iso_date
from xl_tsvd.io.readers.xlsx.markup import NonCanonicalXmlError, decode_text, is_true
from xl_tsvd.io.readers.xlsx.strings import SharedStrings, parse_strings


def _encode_byte_pair(text: str) -> int:
    return int.from_bytes(text.encode(), "little")


OTHER, VALUE, FORMULA, CELL, ROW = range(5)
_TAG_KINDS = np.full(1 << 16, OTHER, np.uint8)  # indexed by the two bytes after `<`
_TAG_KINDS[_encode_byte_pair("ro")] = ROW
for _letter, _kind in (("v", VALUE), ("f", FORMULA), ("c", CELL)):
    _TAG_KINDS[[_encode_byte_pair(_letter + after) for after in " \t\r\n/>"]] = _kind

UNKNOWN, NUMBER, SHARED, INLINE, TEXT, BOOLEAN, ERROR, DATE = range(8)
_CELL_TYPES = np.full(1 << 16, UNKNOWN, np.uint8)  # indexed by the first two bytes of the `t` attribute
_TYPE_PREFIXES = "", 'n"', 's"', "in", "st", 'b"', 'e"', 'd"'
_CELL_TYPES[list(map(_encode_byte_pair, _TYPE_PREFIXES))] = NUMBER, *range(NUMBER, DATE + 1)
_CONTENT = {name: re.compile(rf"<{name}(?=[\s/>])[^<>]*?(?:/>|>([^<]*))") for name in "fv"}


class _TagIndex:
    """Offsets of the opening tags. In canonical XML each `<` starts a tag, and `row` and `c` contain no text."""

    def __init__(self, block: ByteBuffer) -> None:
        self._block = block
        data = block.bytes
        marker_offsets = np.flatnonzero((data[:-1] | 1 == ord("=")) & (data[1:] != ord("/")))  # matches `<` and `=`
        is_equals = data.take(marker_offsets) == ord("=")
        sentinels = [len(data) - ByteBuffer.MARGIN] * 2  # allows a lookahead of two tags
        self.offsets = np.concatenate([marker_offsets.take(np.flatnonzero(~is_equals)), sentinels])
        self.kinds = _TAG_KINDS.take(block.get_byte_pairs(self.offsets + 1))

        equals = np.flatnonzero(is_equals)
        owners, equals_offsets = equals - np.arange(1, len(equals) + 1), marker_offsets.take(equals)
        if not (keep := self.kinds.take(owners) >= CELL).all():
            owners, equals_offsets = owners[keep], equals_offsets[keep]
        self._owners, self._equals_offsets, self._last_letters = owners, equals_offsets, data.take(equals_offsets - 1)
        if (data.take(equals_offsets + 1) != ord('"')).any() or (self._last_letters <= ord(" ")).any():
            raise NonCanonicalXmlError

    def find_attribute(self, name: str, tags: Indices) -> Indices:
        """Return the offset of the value of attribute `name` in each row or cell tag, or 0 where it is absent."""
        matches = np.flatnonzero(self._last_letters == ord(name[-1]))
        for distance, letter in enumerate(reversed(name[:-1]), 2):
            matches = matches[self._block.bytes.take(self._equals_offsets.take(matches) - distance) == ord(letter)]
        matches = matches[self._block.bytes.take(self._equals_offsets.take(matches) - (len(name) + 1)) <= ord(" ")]
        owners = self._owners.take(matches)
        if (owners[1:] == owners[:-1]).any():
            raise NonCanonicalXmlError
        starts = np.zeros(len(self.offsets), np.intp)
        starts[owners] = self._equals_offsets.take(matches) + 2
        return starts.take(tags)


class ScanResult(NamedTuple):
    batch: CellBatch
    hidden_rows: Indices
    formula_count: int
    zero_count: int  # formulas whose saved value is 0


@dataclass(frozen=True)
class RowScanner:
    strings: SharedStrings
    converters: Mapping[int, NumberConverter]
    area: Area
    trust_formulas: bool = True

    def scan_rows(self, xml: bytes) -> ScanResult:
        block = ByteBuffer(xml)
        tags = _TagIndex(block)
        row_tags, cells = np.flatnonzero(tags.kinds == ROW), np.flatnonzero(tags.kinds == CELL)
        row_indices = _parse_integer_attributes(block, tags.find_attribute("r", row_tags)) - 1
        row_starts = np.searchsorted(cells, np.append(row_tags, len(tags.kinds)))
        if row_starts[0] or (row_indices < 0).any() or (row_indices >= MAX_SHEET_ROWS).any():
            raise NonCanonicalXmlError
        rows = np.repeat(row_indices, np.diff(row_starts))
        columns = _parse_column_indices(block, tags.find_attribute("r", cells), row_starts)
        hidden = block.bytes.take(tags.find_attribute("hidden", row_tags))
        if not _mask_allowed(hidden, b"\x0001tf").all():
            raise NonCanonicalXmlError

        keep = (tags.kinds.take(cells + 1) < CELL) & is_inside_area(rows, columns, self.area)  # skip empty cells
        stops = np.append(cells[1:], len(tags.offsets) - 1)
        if not keep.all():
            cells, stops, rows, columns = cells[keep], stops[keep], rows[keep], columns[keep]
        numbers, others, formulas = self._parse_values(block, tags, cells, stops)
        batch = CellBatch.from_cells(rows, columns, numbers, others, self.area)
        return ScanResult(
            batch, row_indices[_mask_allowed(hidden, b"1t")], len(formulas), int(np.sum(numbers[formulas] == 0))
        )

    def _parse_values(
        self, block: ByteBuffer, tags: _TagIndex, cells: Indices, stops: Indices
    ) -> tuple[Floats, list[Cell], Indices]:
        """Return the numbers, one value per NaN among them, and the indices of the formula cells."""
        types = _CELL_TYPES.take(block.get_byte_pairs(tags.find_attribute("t", cells)))
        if (types == UNKNOWN).any():
            raise NonCanonicalXmlError
        has_formula = tags.kinds.take(cells + 1) == FORMULA
        value_tags = cells + 1 + has_formula
        starts = tags.offsets.take(value_tags) + len("<v>")
        numbers, ends = block.parse_decimals(starts)
        is_parsed = (
            (tags.kinds.take(value_tags) == VALUE) & (block.bytes.take(starts - 1) == ord(">")) & (types <= SHARED)
        )
        is_parsed &= (block.bytes.take(ends) == ord("<")) & ~np.isnan(numbers)
        if not self.trust_formulas:
            is_parsed &= ~has_formula

        inline = np.flatnonzero(types == INLINE)
        inline = inline[block.get_byte_pairs(tags.offsets.take(cells[inline] + 1) + 1) == _encode_byte_pair("is")]
        is_parsed[inline], numbers[inline] = True, np.nan
        inline_strings = parse_strings(
            b"".join(block.get_slices(tags.offsets[cells[inline] + 1], tags.offsets[stops[inline]])), "is"
        )
        if len(inline_strings) != len(inline):
            raise CorruptFileError

        slow_path = np.flatnonzero(~is_parsed)
        texts = block.decode_slices(tags.offsets.take(cells[slow_path]), tags.offsets.take(stops[slow_path]))
        parsed = list(map(self._parse_cell, texts, types[slow_path].tolist()))
        numbers[slow_path] = [cell if type(cell) is float else np.nan for cell in parsed]
        other_indices = [inline, slow_path[np.isnan(numbers[slow_path])]]
        others = [*inline_strings, *(cell for cell in parsed if type(cell) is not float)]

        shared = np.flatnonzero((types == SHARED) & ~np.isnan(numbers))
        if ((numbers[shared] < 0) | (numbers[shared] >= 2**32)).any():
            raise CorruptFileError
        other_indices.append(shared)
        others += self.strings.get_strings(numbers[shared].astype(np.intp))
        numbers[shared] = np.nan

        if self.converters:
            styles = _parse_integer_attributes(block, tags.find_attribute("s", cells))
            for style in self.converters.keys() & np.flatnonzero(np.bincount(styles.clip(max=1 << 16))).tolist():
                styled = np.flatnonzero((styles == style) & ~np.isnan(numbers))
                converted = self.converters[style](numbers[styled])
                other_indices.append(styled[[cell is not None for cell in converted]])
                others += [cell for cell in converted if cell is not None]
                numbers[other_indices[-1]] = np.nan
        order = np.argsort(np.concatenate(other_indices), kind="stable").tolist()
        return numbers, [others[index] for index in order], np.flatnonzero(has_formula)

    def _parse_cell(self, xml: str, cell_type: int) -> Cell:
        """Parse one cell that the vectorized path could not."""
        if cell_type == INLINE and "<is" in xml:
            return parse_strings(xml.encode(), "is")[0]
        formula, value = _get_element_text("f", xml), _get_element_text("v", xml)
        is_missing = value is None or (not value.strip() and cell_type != TEXT)
        if formula is not None and (is_missing or not self.trust_formulas):
            return Formula(formula)
        if is_missing or value is None:
            return None
        if cell_type in (TEXT, INLINE):
            return value
        if cell_type == BOOLEAN:
            return is_true(value)
        if cell_type == ERROR:
            return CellError(value.strip())
        if cell_type == DATE:
            return parse_iso_date(value)
        try:
            return number if math.isfinite(number := float(value)) else CellError("#NUM!")
        except ValueError:
            return value


def _get_element_text(name: str, xml: str) -> str | None:
    match = _CONTENT[name].search(xml)
    return decode_text(match[1] or "") if match else None


def _mask_allowed(values: NDArray[np.uint8], allowed: bytes) -> Mask:
    return (values[:, None] == np.frombuffer(allowed, np.uint8)).any(axis=1)


def _parse_integer_attributes(block: ByteBuffer, starts: Indices) -> Indices:
    """Parse the integer attribute values at `starts`. An absent attribute gives 0."""
    values, digits = block.parse_integers(starts)
    if ((block.bytes.take(starts + digits) != ord('"')) & (starts > 0)).any() or (digits > 9).any():
        raise NonCanonicalXmlError
    return values.astype(np.intp)


def _parse_column_indices(block: ByteBuffer, starts: Indices, row_starts: Indices) -> Indices:
    """Parse column indices from the addresses at `starts`. A cell without one follows the previous cell."""
    columns, length = np.zeros(len(starts), np.int32), np.zeros(len(starts), np.uint8)
    for offset in range(3):
        letters = (block.bytes.take(starts + offset) | 0x20) - ord("a")
        is_letter = (letters < 26) & (length == offset)
        columns += is_letter * (columns * 25 + letters + 1)
        length += is_letter
    has_address = (length > 0) & (block.bytes.take(starts + length) - ord("0") < 10)
    if not has_address.all():
        if starts[~has_address].any():
            raise NonCanonicalXmlError
        first_cells = row_starts[row_starts < len(starts)]
        columns[first_cells], has_address[first_cells] = np.maximum(columns[first_cells], 1), True
        order = np.arange(len(starts))
        last_addressed = np.maximum.accumulate(order * has_address)
        columns = columns[last_addressed] + (order - last_addressed)
    if (columns > MAX_SHEET_COLUMNS).any():
        raise CorruptFileError
    return columns.astype(np.intp) - 1
