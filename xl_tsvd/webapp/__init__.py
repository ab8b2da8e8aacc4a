"""The browser page. Importing this package does not import NiceGUI."""

from xl_tsvd.webapp.server import serve_page
from xl_tsvd.webapp.sources import PageInput, WriteBack

__all__ = ["PageInput", "WriteBack", "serve_page"]
