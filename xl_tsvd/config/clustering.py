"""The parameters that cluster the scores."""

from xl_tsvd.config.declarations import Parameter, ValueType
from xl_tsvd.config.value_types import define_choice, define_integer, normalize_text
from xl_tsvd.i18n import Message

_CLUSTER_COUNT = define_integer(2, 50)


def _parse_cluster_count(text: str) -> int | str:
    keyword = normalize_text(text) or "none"
    return keyword if keyword in {"none", "auto"} else _CLUSTER_COUNT.parse_text(text)


N_CLUSTERS = Parameter(
    "n_clusters",
    "none",
    ValueType(_parse_cluster_count, Message("none, auto or {}").format(_CLUSTER_COUNT.description)),
    Message("Clusters the scores: a count, or auto for the best silhouette."),
)
CLUSTERING = Parameter(
    "clustering",
    "kmeans",
    define_choice("kmeans", "ward"),
    Message("The clustering algorithm. ward also draws a dendrogram."),
    is_applicable=lambda settings: settings[N_CLUSTERS] != "none",
)
