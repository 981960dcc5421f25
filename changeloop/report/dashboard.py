"""The dashboard: every change with its next step, the standing proof of the specs, and the metrics by week."""

from collections import Counter, defaultdict
from contextlib import suppress
from typing import NamedTuple

from changeloop.change import register, standing, status, trace
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.report import figures, metrics, pages
from changeloop.report.evidence import Evidence, archived_evidence, evidence_of
from changeloop.report.figures import Figure
from changeloop.store.project import Project
from changeloop.store.records import Json

_STATES = ("landing", "accepted", "proven", "delivered", "stale", "building", "draft")


class Bar(NamedTuple):
    week: str
    text: str
    height: float | None  # in hundredths of the tallest


def dashboard_page(project: Project, days: int | None) -> str:
    measured = metrics.metrics(project, days)
    traced = _traced(project)
    return pages.render(
        "dashboard.html",
        name=project.home.name,
        open=_open(project),
        closed=_closed(project),
        spent={row["change"]: row for row in measured["changes"]},
        trace=traced,
        capabilities=_capabilities(traced["scenarios"]) if traced else {},
        metrics=measured,
        charts=[(figure, _bars(figure, measured["weeks"])) for figure in figures.figures(measured)],
    )


def _open(project: Project) -> list[Evidence]:
    """What waits for a person comes first, and then what is nearest to landing."""
    answers = (status.status_of(project, change, tolerant=True) for change in register.open_changes(project))
    order = {state: place for place, state in enumerate(_STATES)}
    return sorted(
        map(evidence_of, answers),
        key=lambda each: (not (each.next and each.next.owner == "human"), order.get(each.state, len(order))),
    )


def _closed(project: Project) -> list[Evidence]:
    """Newest first. The archive also holds what landed from other clones."""
    head = refs.commit_at(project.git_here, "HEAD")
    closed: dict[str, Evidence] = {}
    for proof in reversed(standing.proofs_in(project, head.tree)) if head else ():
        try:
            closed.setdefault(proof["change"], archived_evidence(proof, f"{proof['folder']}/proof.json"))
        except Refusal as refusal:
            project.tell(f"{refusal.message} It was left out.")
    for change in reversed(register.all_changes(project)):
        if change.phase in ("archived", "abandoned") and change.id not in closed:
            closed[change.id] = evidence_of(status.status_of(project, change))
    return list(closed.values())


def _traced(project: Project) -> Json | None:
    with suppress(Refusal):  # on a detached HEAD there is no target
        return trace.trace(project)
    return None


def _capabilities(scenarios: list[Json]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for scenario in scenarios:
        counts[scenario["capability"]][scenario["status"]] += 1
    return dict(counts)


def _bars(figure: Figure, weeks: list[Json]) -> list[Bar]:
    numbers = [figure.number(week) for week in weeks]
    tallest = 1 if figure.path.endswith(".rate") else max(filter(None, numbers), default=1)
    texts = [next(own for own in figures.figures(week) if own.path == figure.path).text(week) for week in weeks]
    return [
        Bar(week["start"], text, None if number is None else round(100 * number / tallest, 1))
        for week, text, number in zip(weeks, texts, numbers, strict=True)
    ]
