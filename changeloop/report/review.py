"""The review page of one change."""

from changeloop.contract import kinds
from changeloop.git import trees
from changeloop.report import diffs, exhibits, history, pages, timeline, usage
from changeloop.report.attention import needing_attention
from changeloop.report.case import Case, Sides, redactor_of
from changeloop.report.diffs import Diff
from changeloop.store.project import Project

_MOST_CONTRACT_FILES = 30
_LONGEST_CONTRACT_FILE = 30_000

_VERDICTS = {
    "draft": "Its contract is not valid yet.",
    "building": "Not proven.",
    "stale": "Its proof is out of date.",
    "proven": "Proven, and waiting for a person.",
    "accepted": "Proven and accepted.",
    "landing": "Its Land is under way, or was cut short.",
    "delivered": "Waiting in a pull request.",
    "archived": "Landed.",
    "abandoned": "Given up.",
}


def review_page(project: Project, case: Case) -> str:
    return pages.render("review.html", code=_code(project, case.sides), **facts_of(project, case))


def facts_of(project: Project, case: Case) -> dict[str, object]:
    """All that the template needs, apart from the diff of the code."""
    evidence = case.status
    events = (event for event in history.events_of(project) if event.change == evidence.change)
    return {
        "evidence": evidence,
        "verdict": _VERDICTS.get(evidence.state, ""),
        "attention": needing_attention(evidence),
        "lacking": case.lacking,
        "sides": case.sides,
        "contract": _contract(project, case.sides) if case.sides else {},
        "specs": _specs(project, case.sides),
        "exhibits": exhibits.exhibits_of(case.receipts, evidence.checks, case.keys),
        "timeline": timeline.timeline(events, evidence),
        "usage": usage.usage_of(project, evidence.change),
    }


def _specs(project: Project, sides: Sides | None) -> Diff | None:
    if not sides or not sides.old:
        return None
    specs, redactor = f"{kinds.SPECS}/", redactor_of(project)
    return diffs.diff_of(project.git, sides.old, sides.with_specs, lambda path: path.startswith(specs), redactor)


def _code(project: Project, sides: Sides | None) -> Diff | None:
    """Every path that is neither in the specs nor in the contract."""
    if not sides or not sides.old:
        return None
    others, redactor = (f"{kinds.SPECS}/", f"{sides.contract}/"), redactor_of(project)
    return diffs.diff_of(project.git, sides.old, sides.new, lambda path: not path.startswith(others), redactor)


def _contract(project: Project, sides: Sides) -> dict[str, str]:
    entries = trees.listing(project.git, sides.new, [f"{sides.contract}/"])
    paths = sorted(entries, key=lambda path: (not path.endswith("/proposal.md"), path))
    contents = trees.read(project.git, {path: entries[path] for path in paths[:_MOST_CONTRACT_FILES]})
    redactor = redactor_of(project)
    texts = {path: redactor(content.decode("utf-8-sig", errors="replace")) for path, content in contents.items()}
    files = {path.removeprefix(f"{sides.contract}/"): _excerpt(text) for path, text in texts.items()}
    if more := paths[_MOST_CONTRACT_FILES:]:
        files[f"Cut: {len(more):,} more"] = _excerpt("\n".join(more))
    return files


def _excerpt(text: str) -> str:
    shown, left_out = text[:_LONGEST_CONTRACT_FILE].rstrip(), len(text) - _LONGEST_CONTRACT_FILE
    if "\0" in shown:
        return "[A binary file.]"
    return f"{shown}\n\n[Cut: {left_out:,} characters.]" if left_out > 0 else shown
