"""Filling a template. Nothing is ever marked safe, so text from a change cannot become markup."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from changeloop import __version__
from changeloop.report import evidence, exhibits, figures, words
from changeloop.store import records

_TONES = {
    **dict.fromkeys(("pass", "proven", "accepted", "delivered", "archived"), "good"),
    **dict.fromkeys(("fail", "error", "high"), "bad"),
    **dict.fromkeys(("inconclusive", "stale", "waived", "landing", "building", "medium"), "warn"),
}


def render(template: str, **facts: object) -> str:
    environment = Environment(
        loader=PackageLoader("changeloop.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.globals |= {"words": words, "figures": figures, "version": __version__, "now": records.now()}
    environment.filters |= {"tone": _tone, "tally": evidence.tally, "cleaned": exhibits.cleaned}
    environment.filters["short"] = words.shortened
    return environment.get_template(template).render(facts)


def _tone(status: str) -> str:
    return _TONES.get(status, "")


def _visible(value: object) -> object:
    """A macro's output has been through here already."""
    return value if hasattr(value, "__html__") else words.visible(str(value))
