"""The page of one change: the static review page, with the conversation, the files to review and the decisions."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from changeloop.change import comments, deciding, feedback, questions, registry, review_diff, reviewed
from changeloop.change.evaluation import Evaluation
from changeloop.change.position import Position
from changeloop.report import diffs, review
from changeloop.report.attention import needing_attention
from changeloop.report.case import Case, case_of, redactor_of
from changeloop.report.diffs import Diff, File
from changeloop.store.files import tail_of
from changeloop.store.project import Project
from changeloop.ui import rendering, seen_files, showing
from changeloop.ui.messages import Shown, Viewer

_MOST_FILES = 3000
_IN_THE_CONVERSATION = (comments.OPEN, questions.OPEN, "rejected")  # their fixes speak to the agent


class Listed(NamedTuple):
    file: File
    version: str
    is_seen: bool
    is_contract: bool


class Listing(NamedTuple):
    """The files between two trees. The page asks for their lines as they come into view."""

    old: str
    new: str
    files: list[Listed]
    left_out: int
    is_partial: bool  # it starts from an earlier snapshot, and not from the base


def change_page(project: Project, viewer: Viewer, query: Mapping[str, str]) -> str:
    """It may use the cache. A decision does not, and if the two disagree it is refused, and the page asks afresh."""
    if "afresh" in query:
        project.cache.distrust()
    stamp = showing.stamp_of(project)
    case = case_of(project, query.get("id", ""))
    case = case._replace(status=case.status._replace(running=showing.running(project).get(case.status.change)))
    seen, sides, redact = case.evaluation, case.sides, redactor_of(project)
    facts = review.facts_of(project, case) | {"code": None, "listing": None, "seen": seen, "key_of": showing.key_of}
    if sides and sides.old:
        whole = list(diffs.files_between(project.git, sides.old, sides.new))
        since = _since(project, seen.position, query["since"]) if seen and "since" in query else None
        files = list(diffs.files_between(project.git, since, sides.new)) if since else whole
        facts |= {"code": Diff(whole, []), "listing": _listing(project, case, since or sides.old, files)}
    if seen:
        facts |= _for_deciding(project, seen)
        items = needing_attention(case.status)
        facts["attention"] = [item._replace(fix="") if item.label in _IN_THE_CONVERSATION else item for item in items]
    else:
        is_ours = registry.find(project, case.status.change) is not None
        facts |= {"shown": Shown(case.status.commit or ""), "can_undo": is_ours and case.status.state == "archived"}
    attempts = [(each, each.log and redact(tail_of(Path(each.log)))) for each in case.status.attempts or ()]
    facts |= {"stamp": stamp, "attempts": attempts, "was_refused": "refused" in query}
    return rendering.render("change.html", project.home, viewer, **facts)


def _for_deciding(project: Project, seen: Evaluation) -> dict[str, object]:
    position = seen.position
    said = feedback.of(project, position)
    return {
        "shown": showing.of(seen),
        "said": said._replace(comments=comments.of(project, position, seen.decisions)),
        "in_base": comments.places_in_base(project, position, seen.decisions),
        "earlier": feedback.of_earlier_work(project, position),
        "obstacle": deciding.obstacle(seen, "proven", may_approve=True),
        "waivables": {f"{thing.kind}:{thing.name}": thing for thing in deciding.waivables(seen) if thing.basis},
        "amendment": redactor_of(project)(review_diff.contract_since_approval(project, seen)),
    }


def _since(project: Project, position: Position, since: str) -> str | None:
    """`since` is a snapshot and its base."""
    snapshot, _, base = since.partition(".")
    base = base and showing.object_id(project, base)
    then = reviewed.on_present_base(project, position, showing.object_id(project, snapshot), base)
    return then.tree if then else None


def _listing(project: Project, case: Case, old: str, files: list[File]) -> Listing:
    assert case.sides
    marks, listed = seen_files.marks(project, case.status.change), []
    for file in files:
        version = seen_files.version_of(case.evaluation.position, file.path) if case.evaluation else ""
        is_seen = marks.get(showing.key_of(file.path)) == version
        listed.append(Listed(file, version, is_seen, file.path.startswith(f"{case.sides.contract}/")))
    listed.sort(key=lambda each: each.is_contract)
    return Listing(old, case.sides.new, listed[:_MOST_FILES], len(listed[_MOST_FILES:]), old != case.sides.old)
