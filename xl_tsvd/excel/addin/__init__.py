"""Builds, installs and checks the add-in. xl_tsvd.server is the process that it starts."""

from xl_tsvd.excel.addin.diagnostics import check_installation
from xl_tsvd.excel.addin.installer import install_addin, uninstall_addin

__all__ = ["check_installation", "install_addin", "uninstall_addin"]
