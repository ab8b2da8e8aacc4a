"""Purposes in plain words, and the method and options that each one selects."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xl_tsvd.config.declarations import Settings
from xl_tsvd.config.methods import METHOD
from xl_tsvd.config.parameters import LAYOUT
from xl_tsvd.i18n import Message


@dataclass(frozen=True)
class Purpose:
    title: Message
    icon: str
    method: str
    options: Mapping[str, str] = field(default_factory=dict)
    job: str = "run"


PURPOSES = {
    "reduce": Purpose(Message("Reduce dimensions", context="purpose"), "compress", "pca"),
    "rank": Purpose(Message("Rank", context="purpose"), "leaderboard", "pca", {"ranking": "components"}),
    "questionnaire": Purpose(
        Message("Check a questionnaire", context="purpose"),
        "fact_check",
        "fa",
        {"rotation": "varimax", "n_components": "kaiser"},
    ),
    "groups": Purpose(Message("Find groups", context="purpose"), "bubble_chart", "pca", {"n_clusters": "auto"}),
    "classes": Purpose(Message("Separate classes", context="purpose"), "call_split", "lda"),
    "topics": Purpose(Message("Find topics", context="purpose"), "notes", "tsvd", {"layout": "text"}),
    "recommend": Purpose(
        Message("Recommend", context="purpose"), "thumb_up", "tsvd", {"layout": "ratings"}, "recommend"
    ),
    "compare": Purpose(Message("Compare methods", context="purpose"), "grid_view", "tsvd", job="compare"),
}


def infer_purpose(job: str, settings: Settings) -> str:
    """Return the key of the purpose that describes a run."""
    changed_keys = {parameter.key for parameter in settings.values if settings.is_changed(parameter)}
    conditions = {
        job: job != "run",
        "topics": settings[LAYOUT] == "text",
        "classes": settings[METHOD] in {"lda", "plsda"},
        "groups": "n_clusters" in changed_keys,
        "rank": "ranking" in changed_keys,
        "questionnaire": settings[METHOD] == "fa" or "rotation" in changed_keys,
    }
    return next((key for key, is_met in conditions.items() if is_met), "reduce")
