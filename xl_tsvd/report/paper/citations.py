"""Selects the literature of a run, and builds the citing paragraph and the reference list."""

from collections.abc import Sequence

from xl_tsvd.config.methods import DISTANCE, METHOD, METHODS
from xl_tsvd.config.parameters import ALGORITHM
from xl_tsvd.i18n import LIST_SEPARATOR, Message, translate_text
from xl_tsvd.report.paper.document import Paragraph, Span, StyledText
from xl_tsvd.report.paper.literature import CITATIONS
from xl_tsvd.report.paper.references import format_apa_citation, format_apa_reference, format_gb_reference
from xl_tsvd.report.paper.spans import fill_template, join_spans
from xl_tsvd.report.report import Report
from xl_tsvd.report.sections import Section

_CITATIONS_BY_SHEET = {"Permanova": "permanova", "Topics": "lsa"}
_SOURCES = Message("The sources of the methods are as follows: {}.")


def list_citation_keys(report: Report, sections: Sequence[Section]) -> list[str]:
    settings, method = report.settings, report.settings[METHOD]
    keys = list(report.dataset.preprocess_steps)
    if report.job == "compare":
        keys.append("trustworthiness")
    else:
        keys += [method, *(settings[key] for key in (ALGORITHM, DISTANCE) if key in METHODS[method].parameters)]
        keys += ["trustworthiness"] if method in {"tsne", "isomap"} else []
    keys += [key for section in sections for key in section.citations]
    keys += [_CITATIONS_BY_SHEET.get(name, "") for name in report.tables]
    return [key for key in dict.fromkeys(keys) if key in CITATIONS]


def build_citations(keys: Sequence[str], lang: str) -> tuple[Paragraph, list[Paragraph]]:
    """Return the citing paragraph and the references: numbered (GB/T 7714) in Chinese, or else author-date (APA)."""
    works = list(dict.fromkeys(work for key in keys for work in CITATIONS[key][1]))
    items: list[Sequence[Span]] = []
    for topic, cited_works in map(CITATIONS.__getitem__, keys):
        marker: Span = f" ({'; '.join(sorted(map(format_apa_citation, cited_works)))})"
        if lang == "zh":
            marker = StyledText(f"[{','.join(str(works.index(work) + 1) for work in cited_works)}]", "Citation")
        items.append([translate_text(topic, lang), marker])
    references: list[Sequence[Span]]
    if lang == "zh":
        references = [[f"[{number}] {format_gb_reference(work)}"] for number, work in enumerate(works, 1)]
    else:
        works.sort(key=lambda work: (work.authors.casefold(), work.year))
        references = list(map(format_apa_reference, works))
    sentence = fill_template(_SOURCES, lang, join_spans(items, LIST_SEPARATOR.translate(lang)))
    return Paragraph("BodyText", sentence), [Paragraph("Bibliography", spans) for spans in references]
