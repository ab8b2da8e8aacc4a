"""Builds the add-in's files. The output is deterministic, so `doctor` can compare it with the installed files."""

import io
import re
import tempfile
import zipfile
from pathlib import Path

from pyopenvba import ExcelFile

from xl_tsvd.excel.addin.installation import ADDIN_FILENAME, SCRIPT_FILENAME, Installation
from xl_tsvd.excel.addin.ribbon import build_ribbon_xml
from xl_tsvd.excel.addin.source import FunctionSpecs, build_applescript, build_vba_modules

RIBBON_PART = "customUI/customUI.xml"
_RIBBON_RELATIONSHIP = (
    f'<Relationship Id="ribbon" Target="{RIBBON_PART}" '
    'Type="http://schemas.microsoft.com/office/2006/relationships/ui/extensibility"/></Relationships>'
)


def build_addin(installation: Installation, functions: FunctionSpecs) -> dict[str, bytes]:
    """Return the content of each file, by filename. Only the Mac uses the script."""
    parts = _build_vba_package(installation, functions)
    parts[RIBBON_PART] = build_ribbon_xml(installation.lang)
    parts["_rels/.rels"] = parts["_rels/.rels"].replace(b"</Relationships>", _RIBBON_RELATIONSHIP.encode())
    parts["docProps/core.xml"] = re.sub(
        rb"(<dc:creator>|<cp:lastModifiedBy>)[^<]*", rb"\1xl-tsvd", parts["docProps/core.xml"]
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as package:
        for name, content in parts.items():
            package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return {ADDIN_FILENAME: buffer.getvalue(), SCRIPT_FILENAME: build_applescript(installation).encode("ascii")}


def _build_vba_package(installation: Installation, functions: FunctionSpecs) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, ADDIN_FILENAME)
        with ExcelFile.create_new(path) as addin:
            project = addin.vba_project()
            for name, source in build_vba_modules(installation, functions).items():
                (addin.set_module if name in addin.module_names() else project.add_module)(name, source)
            project.delete_module("Module1")
            addin.save()
        with zipfile.ZipFile(path) as package:
            return {name: package.read(name) for name in package.namelist()}
