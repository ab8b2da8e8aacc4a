"""Input size limits. Callers check them before allocating memory."""

from xl_tsvd.datatypes import Area
from xl_tsvd.errors import InputError
from xl_tsvd.i18n import Message

MAX_CELL_COUNT = 60_000_000  # in a table's bounding rectangle, including blank cells
MAX_STREAMED_BYTES = 4_000_000_000  # of a package part that is read in chunks
MAX_IN_MEMORY_BYTES = 1_000_000_000  # of a file or package part that is read at once
MAX_XML_BYTES = 50_000_000  # of one row, or of a metadata part such as the styles

_TOO_MANY_CELLS = Message(
    "The used range is {}, which exceeds the limit of {:,} cells. Delete stray cells outside the table, "
    "or specify a smaller range."
)


def check_area_size(area: Area) -> None:
    row_count, column_count = area.bottom - area.top, area.right - area.left
    if row_count * column_count > MAX_CELL_COUNT:
        size = Message("{} ({:,} rows × {:,} columns)").format(area, row_count, column_count)
        raise InputError(_TOO_MANY_CELLS.format(size, MAX_CELL_COUNT), code="limit_exceeded")


def check_byte_count(name: str, size: int, max_size: int = MAX_IN_MEMORY_BYTES) -> None:
    if size > max_size:
        message = Message(
            "'{}' is {:,} MB uncompressed, and the limit is {:,} MB. Save the table, or part of it, in a new file."
        )
        raise InputError(message.format(name, -(-size // 10**6), max_size // 10**6), code="limit_exceeded")
