"""Streams the parts of a zip archive in chunks, verifying sizes and checksums."""

import copy
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from isal import isal_zlib

from xl_tsvd.config.limits import MAX_STREAMED_BYTES, check_byte_count
from xl_tsvd.io.readers.batches import BLOCK_BYTES, CorruptFileError, EncryptedFileError

_INFLATE_ERROR: Any = isal_zlib.IsalError  # its stub declares an instance, not a class
_ZIP_ERRORS = zipfile.BadZipFile, _INFLATE_ERROR, EOFError, NotImplementedError, ValueError, OverflowError


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except _ZIP_ERRORS as error:
            raise CorruptFileError from error
        self._parts = {_normalize_part_name(part.filename): part for part in self._zip.infolist()}
        if any(part.flag_bits & 1 for part in self._parts.values()):
            raise EncryptedFileError

    def __contains__(self, name: str) -> bool:
        return _normalize_part_name(name) in self._parts

    def iter_chunks(self, name: str, max_bytes: int = MAX_STREAMED_BYTES) -> Iterator[bytes]:
        if name not in self:
            raise CorruptFileError
        part = self._parts[_normalize_part_name(name)]
        check_byte_count(name, part.file_size, max_bytes)
        size = checksum = 0
        try:
            for chunk in self._inflate_part(part):
                size, checksum = size + len(chunk), isal_zlib.crc32(chunk, checksum)
                if size > part.file_size:
                    raise CorruptFileError
                yield chunk
        except _ZIP_ERRORS as error:
            raise CorruptFileError from error
        if (size, checksum) != (part.file_size, part.CRC):
            raise CorruptFileError

    def _inflate_part(self, part: zipfile.ZipInfo) -> Iterator[bytes]:
        """Read the raw bytes with zipfile and inflate them with isal, which is three times as fast as zlib."""
        stored = copy.copy(part)
        stored.compress_type, stored.file_size = zipfile.ZIP_STORED, part.compress_size
        del stored.CRC
        inflater = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
        with self._zip.open(stored) as stream:
            while compressed := stream.read(BLOCK_BYTES):
                if part.compress_type == zipfile.ZIP_STORED:
                    yield compressed
                    continue
                while not inflater.eof and (chunk := inflater.decompress(compressed, BLOCK_BYTES)):
                    yield chunk
                    compressed = inflater.unconsumed_tail


def _normalize_part_name(name: str) -> str:
    """Writers differ in the case and slashes of part names."""
    return name.replace("\\", "/").lstrip("/").lower()
