"""Truncated SVD, PCA and related methods for Excel users."""

from typing import TYPE_CHECKING, Any

from xl_tsvd.errors import InputError
from xl_tsvd.version import VERSION

if TYPE_CHECKING:
    from xl_tsvd.api import Result, describe_table, fit, reproduce

__all__ = ["InputError", "Result", "describe_table", "fit", "reproduce"]
__version__ = VERSION


def __getattr__(name: str) -> Any:
    """Import the API, and with it NumPy, on first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from xl_tsvd import api

    return getattr(api, name)
