"""A session's `meta.json`, which every version of Vibe writes."""

from backstory.agents.base.records import Head
from backstory.agents.base.values import Json, dig, milliseconds, objects, text_at


def describe(head: Head, about: Json) -> None:
    head.cwd, head.branch = text_at(about, "environment", "working_directory"), text_at(about, "git_branch")
    head.title, head.model = (
        text_at(about, "title"),
        text_at(about, "config", "model_name") or _model(about.get("config")),
    )
    head.created, head.updated = milliseconds(about.get("start_time")), milliseconds(about.get("end_time"))


def _model(config: object) -> str:
    """The active model is named by its alias."""
    alias, models = text_at(config, "active_model"), dig(config, "models")
    listed = objects(list(models.values()) if isinstance(models, dict) else models)
    return next((text_at(model, "name") for model in listed if model.get("alias") == alias), alias)
