"""The parameters that several methods share."""

from typing import Any

from xl_tsvd.config.charts import ELLIPSES, PLOT_AXES, POINT_LABELS
from xl_tsvd.config.clustering import CLUSTERING, N_CLUSTERS
from xl_tsvd.config.declarations import Parameter
from xl_tsvd.config.interpretation import COMPONENT_NAMES
from xl_tsvd.config.value_types import (
    COMPONENT_COUNT,
    NAME,
    NAMES,
    NUMBERS,
    POSITIVE,
    ROW_SPANS,
    SHARES,
    define_blank_or,
    define_choice,
    define_choice_list,
    define_integer,
    define_optional,
)
from xl_tsvd.i18n import LANGUAGES, Message

N_COMPONENTS = Parameter(
    "n_components",
    "auto",
    define_optional(COMPONENT_COUNT),
    Message(
        "The component count; auto is 2. tsvd, pca and fa accept a share such as 90%; pca and fa, kaiser or parallel; "
        "ratings, precision."
    ),
    short_flag="-k",
)
NORMALIZE = Parameter(
    "normalize",
    "auto",
    define_choice("auto", "none", "minmax", "zscore", "center", "pareto"),
    Message(
        "How features are scaled. auto is zscore, but none for cur, pcoa, sparse data and layouts other than table."
    ),
)
LABEL_COL = Parameter(
    "label_col", "", NAME, Message("The column of sample names, or several separated by commas. Detected if empty.")
)
GROUP_COL = Parameter(
    "group_col",
    "",
    NAME,
    Message("The column that colours the scatter plot; the classes for lda, plsda and PERMANOVA."),
)
LAYOUT = Parameter(
    "layout",
    "table",
    define_choice("table", "ratings", "long", "text", "correlation"),
    Message(
        "table: samples by features. ratings: blanks mean not rated. long: row, column, value. text: a document a row. "
        "correlation: a matrix."
    ),
)
PREPROCESS = Parameter(
    "preprocess",
    "",
    define_choice_list("log10", "log2", "ln", "log1p", "sqrt", "total", "hellinger", "clr", "snv", "rank", "diff"),
    Message("Steps before normalize, in order: log10, log2, ln, log1p, sqrt, total, hellinger, clr, snv, rank, diff."),
    is_applicable=lambda settings: settings[LAYOUT] == "table",
)
N_SAMPLES = Parameter(
    "n_samples",
    "",
    define_blank_or(define_integer(3)),
    Message("layout=correlation: the sample size behind the matrix, for the significance tests."),
    is_applicable=lambda settings: settings[LAYOUT] == "correlation",
)
FEATURES = Parameter(
    "features",
    "",
    NAMES,
    Message("The columns to analyse: names, letters or spans such as C:F, separated by commas. Detected if empty."),
    is_applicable=lambda settings: settings[LAYOUT] != "text",
)
EXCLUDE = Parameter(
    "exclude",
    "",
    NAMES,
    Message("The columns to leave out: names, letters or spans, as in features."),
    is_applicable=lambda settings: settings[LAYOUT] not in {"long", "text"},
)
SUPPLEMENTARY = Parameter(
    "supplementary",
    "",
    NAMES,
    Message("Columns to place on the axes without shaping them: correlations for numbers, centroids for categories."),
    is_applicable=lambda settings: settings[LAYOUT] in {"table", "ratings"},
)
CATEGORICAL = Parameter(
    "categorical",
    "",
    NAMES,
    Message("famd and supplementary: the columns whose numbers are codes of categories. Detected if empty."),
    is_applicable=SUPPLEMENTARY.is_applicable,
)
PERIOD_COL = Parameter(
    "period_col",
    "",
    NAME,
    Message("The column of years, dates or waves in panel data. Detected if empty."),
    is_applicable=lambda settings: settings[LAYOUT] in {"table", "ratings"},
)
MISSING = Parameter(
    "missing",
    "error",
    define_choice("error", "drop", "mean", "svd", "zero", "median", "half_min"),
    Message(
        "Missing values: raise an error, drop their rows, or impute them. half_min is half the least positive value."
    ),
    is_applicable=lambda settings: settings[LAYOUT] in {"table", "long"},
)
MISSING_CODES = Parameter(
    "missing_codes",
    "",
    NUMBERS,
    Message("Numbers that mean missing, such as -99, 999; none if there are none."),
    is_applicable=lambda settings: settings[LAYOUT] in {"table", "ratings"},
)
SAMPLES_IN = Parameter(
    "samples_in",
    "rows",
    define_choice("rows", "columns"),
    Message("Whether each sample is a row or a column."),
    is_applicable=lambda settings: settings[LAYOUT] in {"table", "ratings"},
)
DECIMAL = Parameter(
    "decimal",
    "auto",
    define_choice("auto", "point", "comma"),
    Message("The decimal separator of ambiguous text such as 1,234 or 1.234."),
    is_applicable=lambda settings: settings[LAYOUT] != "text",
)
EXCLUDE_ROWS = Parameter(
    "exclude_rows",
    "",
    ROW_SPANS,
    Message("Sheet rows that are not samples, such as 5, 9:12. none keeps the ambiguous rows."),
)
DUPLICATES = Parameter(
    "duplicates",
    "auto",
    define_choice("auto", "sum", "mean", "last"),
    Message("layout=long: how to aggregate a repeated user-item pair. auto sums quantities and averages ratings."),
    is_applicable=lambda settings: settings[LAYOUT] == "long",
)
HEADER = Parameter(
    "header", "auto", define_optional(define_integer(0, 20)), Message("The number of header rows; auto detects it.")
)
HIDDEN_ROWS = Parameter(
    "hidden_rows",
    "skip",
    define_choice("skip", "include"),
    Message("Rows hidden by a filter. Formulas always use every row."),
)
SUMMARY_ROWS = Parameter(
    "summary_rows", "skip", define_choice("skip", "include"), Message("Rows of totals, subtotals and averages.")
)
TEXT_COL = Parameter(
    "text_col",
    "",
    NAME,
    Message("layout=text: the column of documents. Detected if empty."),
    is_applicable=lambda settings: settings[LAYOUT] == "text",
)
WEIGHTING = Parameter(
    "weighting",
    "tfidf",
    define_choice("tfidf", "counts"),
    Message("layout=text: weight terms by TF-IDF, or use raw counts."),
    is_applicable=lambda settings: settings[LAYOUT] == "text",
)
STOP_WORDS = Parameter(
    "stop_words",
    "",
    NAMES,
    Message("layout=text: words to exclude in addition to the built-in list; none disables that list."),
    is_applicable=lambda settings: settings[LAYOUT] == "text",
)
TOP = Parameter(
    "top",
    "10",
    define_integer(1, 1000),
    Message("The number of recommendations per user, or of terms per topic."),
    is_applicable=lambda settings: settings[LAYOUT] not in {"table", "correlation"},
)
RANDOM_STATE = Parameter(
    "random_state", "42", define_integer(0), Message("The random seed. 0 generates a new seed, which is recorded.")
)
EXTRA_SHEETS = Parameter("extra_sheets", "", NAMES, Message("Optional tables to write, such as Reconstruction."))
CHARTS = Parameter(
    "charts",
    "images",
    define_choice("images", "native", "both", "none"),
    Message("The kind of charts: images, native (Excel charts that you can edit), both or none."),
)
LANG = Parameter(
    "lang",
    "auto",
    define_choice("auto", *LANGUAGES),
    Message("The language of the results; auto is the system language."),
)

# These apply only to methods that list SOLVER_PARAMETERS.
VARIANCE_THRESHOLDS = Parameter(
    "variance_thresholds", "80,90,95", SHARES, Message("Shares of the variance to check the components against.")
)
ALGORITHM = Parameter(
    "algorithm",
    "auto",
    define_choice("auto", "randomized", "arpack", "power"),
    Message("auto is exact. randomized and arpack are scikit-learn's solvers; power is power iteration."),
)
N_ITER = Parameter(
    "n_iter",
    "5",
    define_integer(0, 10_000),
    Message("Iterations of the randomized solver."),
    is_applicable=lambda settings: settings[ALGORITHM] == "randomized",
)
TOL = Parameter(
    "tol",
    "1e-6",
    POSITIVE,
    Message("Tolerance of the arpack and power solvers."),
    is_applicable=lambda settings: settings[ALGORITHM] in {"arpack", "power"},
)

COMMON_PARAMETERS: tuple[Parameter[Any], ...] = (
    N_COMPONENTS,
    NORMALIZE,
    PREPROCESS,
    LABEL_COL,
    GROUP_COL,
    PERIOD_COL,
    FEATURES,
    EXCLUDE,
    SUPPLEMENTARY,
    CATEGORICAL,
    MISSING,
    MISSING_CODES,
    LAYOUT,
    N_SAMPLES,
    SAMPLES_IN,
    DECIMAL,
    HEADER,
    HIDDEN_ROWS,
    SUMMARY_ROWS,
    EXCLUDE_ROWS,
    DUPLICATES,
    TEXT_COL,
    WEIGHTING,
    STOP_WORDS,
    TOP,
    COMPONENT_NAMES,
    N_CLUSTERS,
    CLUSTERING,
    RANDOM_STATE,
    EXTRA_SHEETS,
    CHARTS,
    PLOT_AXES,
    POINT_LABELS,
    ELLIPSES,
    LANG,
)
SOLVER_PARAMETERS = (VARIANCE_THRESHOLDS, ALGORITHM, N_ITER, TOL)
