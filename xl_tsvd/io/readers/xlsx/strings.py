"""Reads shared and inline strings."""

import re
import threading
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from xl_tsvd.config.limits import check_byte_count
from xl_tsvd.datatypes import Indices
from xl_tsvd.io.readers.archive import Archive
from xl_tsvd.io.readers.batches import CorruptFileError
from xl_tsvd.io.readers.xlsx.markup import NonCanonicalXmlError, StreamedPart, decode_text

# East Asian Excel appends an empty phoneticPr element to every typed string.
_PLAIN_TEXT = r'><t(?: xml:space="preserve")?>((?:[^<&_\r]++|_(?!x))*+)</t>(?:<phoneticPr [^<>]*+>)?</'
_ITEM = {tag: re.compile(rf"<{tag}(?:{_PLAIN_TEXT}|((?:[^<]++|<(?!{tag}))*+))") for tag in ("si", "is")}
_RUN = re.compile(r"<rPh\b.*?(?:</rPh\s*>|\Z)|<t(?:\s[^<>]*)?(?<!/)>([^<]*)", re.DOTALL)


def parse_strings(xml: bytes, tag: str) -> list[str]:
    """Return the text of each `tag` element (`si` or `is`), with runs joined and phonetic guides removed."""
    items = _ITEM[tag].findall(xml.decode(errors="replace"))
    return [plain or "".join(map(decode_text, _RUN.findall(rich))) for plain, rich in items]


class SharedStrings:
    """The shared string table. It is read up to the largest requested index, and decoded lazily by block."""

    def __init__(self, archive: Archive, name: str | None) -> None:
        self._archive, self._name = archive, name
        self._lock = threading.Lock()
        self._reset_stream(rewrite=False)

    def _reset_stream(self, rewrite: bool) -> None:
        part = StreamedPart(self._archive, self._name, "sst", "si", rewrite) if self._name else ()
        self._stream: Iterator[bytes] = iter(part)
        self._blocks: list[bytes | NDArray[np.object_]] = []
        self._block_starts = [0]
        self._byte_count = 0

    def get_strings(self, indices: Indices) -> list[str]:
        texts = np.empty(len(indices), object)
        with self._lock:
            self._read_through(indices.max(initial=-1))
            blocks = np.searchsorted(self._block_starts, indices, "right") - 1
            for block in np.flatnonzero(np.bincount(blocks)).tolist():
                texts[blocks == block] = self._decode_block(block)[indices[blocks == block] - self._block_starts[block]]
        return texts.tolist()

    def _read_through(self, index: int) -> None:
        while self._block_starts[-1] <= index:
            try:
                block = next(self._stream, None)
            except NonCanonicalXmlError:
                self._reset_stream(rewrite=True)
                continue
            if block is None:
                raise CorruptFileError
            self._byte_count += len(block)
            check_byte_count(self._name or "", self._byte_count)
            self._blocks.append(block)
            self._block_starts.append(self._block_starts[-1] + block.count(b"<si"))

    def _decode_block(self, index: int) -> NDArray[np.object_]:
        block = self._blocks[index]
        if isinstance(block, bytes):
            block = self._blocks[index] = np.array(parse_strings(block, "si"), object)
        return block
