"""Assembles the document of a report: methods, results with numbered tables and figures, references and notes."""

from collections.abc import Iterator, Sequence
from itertools import count

from xl_tsvd.config.methods import METHOD, METHODS
from xl_tsvd.config.parameters import LANG
from xl_tsvd.i18n import (
    EMPTY_MESSAGE,
    SENTENCE_SEPARATOR,
    DisplayText,
    JoinedMessage,
    Message,
    join_messages,
)
from xl_tsvd.report.chart import Chart
from xl_tsvd.report.paper.citations import build_citations, list_citation_keys
from xl_tsvd.report.paper.document import Document, Element, Figure, Label, Paragraph, Span
from xl_tsvd.report.paper.result_tables import build_descriptives_sections, list_result_tables
from xl_tsvd.report.paper.spans import fill_template, join_spans
from xl_tsvd.report.paper.table_layout import export_text, lay_out_table
from xl_tsvd.report.report import Report
from xl_tsvd.report.sections import Section
from xl_tsvd.report.summary import describe_methods

_JOB_TITLES = {
    "compare": Message("Comparison of dimensionality reduction methods"),
    "recommend": Message("Recommendations from a low-rank model"),
}
_TABLE_PREFIX = Message("Table ", context="before a number")
_FIGURE_PREFIX = Message("Figure ", context="before a number")
_REFERENCE_SENTENCE = Message("{0} shows {1}.")
_FIGURE_SUBJECTS = {
    "biplot": Message("the biplot of scores and loadings"),
    "cluster_scatter": Message("the clusters of the samples"),
    "dendrogram": Message("the dendrogram"),
    "comparison": Message("the map of each method"),
    "embedding_scatter": Message("the distribution of the samples"),
    "explained_variance": Message("the explained variance ratios"),
    "loadings_heat_map": Message("the loadings as a heat map"),
    "loadings_curves": Message("the loading curves"),
    "scores_over_time": Message("the scores over time"),
    "ranking": Message("the composite scores as a bar chart"),
    "category_map": Message("the map of the categories"),
    "discriminant_scores": Message("the discriminant scores"),
    "permutation_test": Message("the permutation test"),
    "reconstruction_error": Message("the reconstruction error"),
    "residual_variance": Message("the residual variance curve"),
    "sources": Message("the separated signals"),
    "topics": Message("the weights of the leading terms"),
    "vip": Message("the features with the highest VIP"),
    "scree": Message("the scree plot"),
}


def build_document(report: Report) -> Document:
    lang, narrative = report.settings[LANG], report.narrative
    title = _JOB_TITLES.get(report.job, METHODS[report.settings[METHOD]].title).translate(lang)
    model_sections = narrative.build_sections()
    sections = [
        *build_descriptives_sections(report.dataset),
        *(section for section in model_sections if not section.is_closing),
        _build_remainder_section(report, model_sections),
        *(section for section in model_sections if section.is_closing),
    ]
    citing_paragraph, references = build_citations(list_citation_keys(report, sections), lang)
    results = _split_sentences(narrative.outcome)
    notes = [Paragraph("BodyText", [export_text(note, lang)]) for note in narrative.notes if note not in results]

    def build_heading(text: Message) -> Paragraph:
        return Paragraph("Heading1", [text.translate(lang)])

    methods = describe_methods(report.dataset, report.settings, narrative.procedure)
    elements = [
        Paragraph("Title", [title]),
        build_heading(Message("Methods")),
        Paragraph("BodyText", [export_text(methods, lang)]),
        citing_paragraph,
        build_heading(Message("Results")),
        *_build_results(report, sections),
        build_heading(Message("References")),
        *references,
        *([build_heading(Message("Appendix: notes on the analysis")), *notes] if notes else []),
    ]
    return Document(title, lang, elements)


def _build_remainder_section(report: Report, sections: Sequence[Section]) -> Section:
    """Collect the sentences, tables and charts that `sections` omit."""
    used_sentences = [sentence for section in sections for sentence in _split_sentences(section.text)]
    sentences = [sentence for sentence in _split_sentences(report.narrative.outcome) if sentence not in used_sentences]
    used_sheets = [table.sheet for section in sections for table in section.tables]
    used_sheets += [name for section in sections for name in section.replaced_sheets]
    used_prefixes = tuple(prefix for section in sections for prefix in section.chart_prefixes)
    chart_names = tuple(chart.name for chart in report.charts if not chart.name.startswith(used_prefixes))
    is_first = all(section.is_closing for section in sections)
    heading = Message("Main results") if is_first else Message("Further results")
    return Section(heading, join_messages(sentences), list_result_tables(report, used_sheets), chart_names)


def _split_sentences(text: DisplayText) -> list[DisplayText]:
    if isinstance(text, JoinedMessage) and text.separator == SENTENCE_SEPARATOR:
        parts = [part for part in text.arguments or () if isinstance(part, DisplayText)]
        return [sentence for part in parts for sentence in _split_sentences(part)]
    return [] if text == EMPTY_MESSAGE else [text]


def _build_results(report: Report, sections: Sequence[Section]) -> Iterator[Element]:
    lang, charts = report.settings[LANG], _select_charts(report.charts)
    table_labels = (Label("Table", _TABLE_PREFIX.translate(lang), number) for number in count(1))
    figure_labels = (Label("Figure", _FIGURE_PREFIX.translate(lang), number) for number in count(1))
    for section in sections:
        tables = [lay_out_table(table, next(table_labels), lang, report.tables) for table in section.tables]
        figures = [
            Figure(next(figure_labels), _format_figure_caption(chart, lang), chart)
            for chart in charts
            if chart.name.startswith(section.chart_prefixes)
        ]
        charts = [chart for chart in charts if not chart.name.startswith(section.chart_prefixes)]
        sentences: list[Sequence[Span]] = [[text]] if (text := export_text(section.text, lang)) else []
        sentences += [
            fill_template(_REFERENCE_SENTENCE, lang, [table.label], source.subject)
            for table, source in zip(tables, section.tables, strict=True)
        ]
        sentences += [_refer_to_figure(figure, lang) for figure in figures]
        if sentences:
            yield Paragraph("Heading2", [section.heading.translate(lang)])
            yield Paragraph("BodyText", join_spans(sentences, SENTENCE_SEPARATOR.translate(lang)))
            yield from tables
            yield from figures


def _select_charts(charts: Sequence[Chart]) -> list[Chart]:
    """Omit the charts that repeat another one."""
    has_scree_plot = any(chart.name == "scree" for chart in charts)
    redundant_names = {"explained_variance", "embedding_scatter_3d"} if has_scree_plot else set()
    return [chart for chart in charts if chart.name not in redundant_names]


def _format_figure_caption(chart: Chart, lang: str) -> str:
    """A Chinese caption of one sentence has no full stop."""
    caption = export_text(chart.caption, lang)
    return caption.removesuffix("。") if caption.count("。") == 1 else caption


def _refer_to_figure(figure: Figure, lang: str) -> list[Span]:
    if subject := _FIGURE_SUBJECTS.get(figure.chart.name):
        return fill_template(_REFERENCE_SENTENCE, lang, [figure.label], subject)
    return fill_template(Message("See also {}."), lang, [figure.label])
