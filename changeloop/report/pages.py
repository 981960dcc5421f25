"""Filling a template. Nothing is ever marked safe, so text from a change cannot become markup."""

from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from changeloop import __version__
from changeloop.report import evidence, exhibits, formatting, metric_text
from changeloop.store import records

_TONES = {
    **dict.fromkeys(("pass", "proven", "accepted", "delivered", "archived"), "good"),
    **dict.fromkeys(("fail", "error", "high"), "bad"),
    **dict.fromkeys(("inconclusive", "stale", "waived", "landing", "building", "medium"), "warn"),
}


def render(template: str, **facts: object) -> str:
    return templates().get_template(template).render(facts, now=records.now())


@cache
def templates(*overriding: str) -> Environment:
    """The templates of those packages take the place of these."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*overriding, "changeloop.report")]),
        auto_reload=False,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.globals |= {"formatting": formatting, "metric_text": metric_text}
    environment.globals |= {"version": __version__}
    environment.filters |= {"tone": lambda status: _TONES.get(status, ""), "cleaned": exhibits.cleaned}
    environment.filters |= {"short": formatting.shortened, "score": evidence.score, "tally": evidence.tally}
    environment.filters |= {"base_result": evidence.base_result, "without_tests": evidence.without_tests}
    return environment


def _visible(value: object) -> object:
    """A macro's output has been through here already."""
    return value if hasattr(value, "__html__") else formatting.visible(str(value))
