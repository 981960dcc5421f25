"""The templates of the static pages, inside the frame of `cl ui`."""

from pathlib import Path

from jinja2 import Environment

from changeloop.report import pages
from changeloop.store import records
from changeloop.ui.messages import Viewer


def render(template: str, home: Path, viewer: Viewer, **facts: object) -> str:
    frame = {"project": home.name, "project_key": records.digest(str(home))[:12], "viewer": viewer}
    return _templates().get_template(template).render(facts | frame)


def compile_all() -> None:
    for name in _templates().list_templates(["html"]):
        _templates().get_template(name)


def _templates() -> Environment:
    templates = pages.templates("changeloop.ui")
    templates.globals["is_served"] = True
    return templates
