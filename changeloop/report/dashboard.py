"""The dashboard: every change with its next step, how much of the specs is tested, and the metrics by week."""

from collections import Counter, defaultdict
from contextlib import suppress

from changeloop.change import archive, registry, status, trace
from changeloop.change.answers import ChangeStatus
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.report import metric_text, metrics, pages
from changeloop.store.project import Project

_STATES = ("landing", "accepted", "proven", "delivered", "stale", "building", "draft")


def dashboard_page(project: Project, days: int | None) -> str:
    return pages.render("dashboard.html", open=_open(project), **facts_of(project, days))


def facts_of(project: Project, days: int | None) -> dict[str, object]:
    """All that the template needs, apart from the open changes."""
    measured = metrics.metrics(project, days)
    traced = None
    capabilities: dict[str, Counter[str]] = defaultdict(Counter)
    with suppress(Refusal):  # on a detached HEAD there is no target
        traced = trace.trace(project)
        for scenario in traced.scenarios:
            capabilities[scenario.capability][scenario.status] += 1
    by_week = zip(*map(metric_text.rows, measured.weeks), strict=True)
    return {
        "name": project.home.name,
        "closed": _closed(project),
        "spent": {row.change: row for row in measured.changes},
        "trace": traced,
        "capabilities": capabilities,
        "metrics": measured,
        "charts": list(zip(metric_text.rows(measured.totals), by_week, strict=True)),
    }


def _open(project: Project) -> list[ChangeStatus]:
    """What waits for a person comes first, and then what is nearest to landing."""
    order = {state: place for place, state in enumerate(_STATES)}
    by_state = sorted(status.of_all(project).changes, key=lambda each: order.get(each.state, len(order)))
    return sorted(by_state, key=lambda each: not (each.next and each.next.owner == "human"))


def _closed(project: Project) -> list[ChangeStatus]:
    """Newest first. The archive also contains what landed from other clones."""
    head = refs.commit_at(project.git_here, "HEAD")
    closed: dict[str, ChangeStatus] = {}
    proofs, faults = archive.proofs_in(project, head.tree) if head else ([], [])
    for proof in reversed(proofs):
        closed.setdefault(proof.change, proof.status())
    for fault in faults:
        project.progress.tell(f"{fault.message} It was left out.")
    for change in reversed(registry.all_changes(project)):
        if change.phase in ("archived", "abandoned") and change.id not in closed:
            closed[change.id] = status.status_of(project, change)
    return list(closed.values())
