"""Synchronise the gettext catalogs with the source, and compile them: python scripts/update_catalogs.py

Run it after changing a `Message`, fill in the empty `msgstr` entries, and run it again. The compiled `.mo` files are
committed, so that a wheel, a git URL and an editable install all work without a build step.
"""

from io import BytesIO
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.frontend import parse_keywords
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from xl_tsvd.i18n import CATALOG_DIRECTORY, CATALOG_DOMAIN, LANGUAGES

ROOT = Path(__file__).resolve().parents[1]
KEYWORDS = parse_keywords(["Message:1,1t", "Message:1,2c,2t", "choose_plural:1,2"])


def get_catalog_path(lang: str) -> Path:
    return CATALOG_DIRECTORY / lang / "LC_MESSAGES" / f"{CATALOG_DOMAIN}.po"


def extract_messages() -> Catalog:
    template = Catalog()
    for path in sorted(path for package in ("xl_tsvd", "udfs") for path in (ROOT / package).rglob("*.py")):
        for _, message_id, _, context in extract_from_file("python", path, KEYWORDS):
            template.add(message_id, context=context)
    return template


def build_catalog(lang: str, template: Catalog) -> Catalog:
    """Return the catalog of `lang` with exactly the entries of `template`. New entries have an empty translation."""
    with get_catalog_path(lang).open("rb") as file:
        catalog = read_po(file)
    catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
    for entry in catalog:
        entry.flags.clear()  # Babel takes `%` for a printf placeholder
    return catalog


def serialize_catalog(catalog: Catalog) -> dict[str, bytes]:
    """Return the content of the source and the compiled file, by suffix."""
    source, compiled = BytesIO(), BytesIO()
    write_po(source, catalog, width=0, no_location=True, sort_output=True, ignore_obsolete=True)
    write_mo(compiled, catalog)
    return {".po": source.getvalue(), ".mo": compiled.getvalue()}


def main() -> None:
    template = extract_messages()
    for lang in LANGUAGES[1:]:
        for suffix, content in serialize_catalog(build_catalog(lang, template)).items():
            get_catalog_path(lang).with_suffix(suffix).write_bytes(content)


if __name__ == "__main__":
    main()
