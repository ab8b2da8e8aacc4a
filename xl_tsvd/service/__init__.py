"""The use cases that every host calls: `load_table`, then `fit_model` or `run_job`, then a query or `export_report`.

File readers, file writers and matplotlib are imported only by the calls that need them.
"""

from xl_tsvd.service.analysis import Analysis
from xl_tsvd.service.eigen import build_eigen_table
from xl_tsvd.service.jobs import JOBS, build_report, fit_model, run_job
from xl_tsvd.service.loading import InputTable, describe_table, load_sample, load_table, validate_table
from xl_tsvd.service.output import OutputTarget, export_document, export_report, prepare_output
from xl_tsvd.service.recommendation import (
    SIMILARITY_DEFAULTS,
    find_similar_rows,
    recommend_for_all_users,
    recommend_items,
    resolve_recommendation_layout,
)
from xl_tsvd.service.reproduction import reproduce_run

__all__ = [
    "JOBS",
    "SIMILARITY_DEFAULTS",
    "Analysis",
    "InputTable",
    "OutputTarget",
    "build_eigen_table",
    "build_report",
    "describe_table",
    "export_document",
    "export_report",
    "find_similar_rows",
    "fit_model",
    "load_sample",
    "load_table",
    "prepare_output",
    "recommend_for_all_users",
    "recommend_items",
    "reproduce_run",
    "resolve_recommendation_layout",
    "run_job",
    "validate_table",
]
