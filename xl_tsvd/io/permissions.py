"""File modes that keep an export no more readable than its sources.

An export has either the default modes or owner-only ones. Group bits are never copied from a source: the export may
belong to another group, and on a file with a POSIX ACL they are only the mask.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

_READ_BY_ALL = stat.S_IRGRP | stat.S_IROTH
_SEARCH_BY_ALL = stat.S_IXGRP | stat.S_IXOTH


class Modes(NamedTuple):
    """The umask applies to both."""

    file: int
    directory: int

    def create_file(self, path: Path) -> BinaryIO:
        return open(path, "xb", opener=lambda name, flags: os.open(name, flags, self.file))

    @contextmanager
    def restrict_file(self, path: Path) -> Iterator[None]:
        """Limit the mode of `path` before a writer that keeps the mode of the file that it replaces."""
        existed = os.path.lexists(path)
        try:
            if self == OWNER_ONLY:
                with suppress(OSError):  # the writer reports an unwritable path
                    path.chmod(path.stat().st_mode & self.file) if existed else path.touch(self.file)
            yield
        except BaseException:
            if not existed:
                with suppress(OSError):
                    path.unlink()
            raise


DEFAULT_MODES = Modes(0o666, 0o777)
OWNER_ONLY = Modes(0o600, 0o700)  # on Windows, os.mkdir turns 0o700 into an ACL that the directory's files inherit


def choose_modes(sources: Iterable[Path | None], output_path: Path) -> Modes:
    """A source of None is data in memory, which only its owner can read."""
    return (
        DEFAULT_MODES if all(source and _is_world_readable(source, output_path) for source in sources) else OWNER_ONLY
    )


def _is_world_readable(source: Path, output_path: Path) -> bool:
    if os.name == "nt":  # st_mode does not reflect the ACL
        return False
    source, output_path = (Path(os.path.realpath(path)) for path in (source, output_path))
    # A directory that contains both paths restricts both alike.
    required_bits = {parent: _SEARCH_BY_ALL for parent in source.parents if not output_path.is_relative_to(parent)}
    try:
        return all(path.stat().st_mode & bits == bits for path, bits in {source: _READ_BY_ALL, **required_bits}.items())
    except OSError:
        return False
