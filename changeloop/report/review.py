"""The review page of one change."""

from changeloop.contract import kinds
from changeloop.git import trees
from changeloop.report import diffs, exhibits, history, pages, timeline, usage
from changeloop.report.attention import needing_attention
from changeloop.report.case import Case, Sides, redactor_of
from changeloop.report.diffs import Diff
from changeloop.report.evidence import evidence_of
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
    evidence = evidence_of(case.answer)
    events = (event for event in history.events_of(project) if event.change == evidence.change)
    specs, code = _diffs(project, case.sides)
    return pages.render(
        "review.html",
        evidence=evidence,
        verdict=_VERDICTS.get(evidence.state, ""),
        attention=needing_attention(evidence),
        lacking=case.lacking,
        sides=case.sides,
        contract=_contract(project, case.sides) if case.sides else {},
        specs=specs,
        code=code,
        exhibits=exhibits.exhibits_of(case.receipts, evidence.checks, case.keys),
        timeline=timeline.timeline(events, evidence),
        usage=usage.usage_of(project, evidence.change),
    )


def _diffs(project: Project, sides: Sides | None) -> tuple[Diff | None, Diff | None]:
    """Every path is in one of them, or in the contract."""
    if not sides or not sides.old:
        return None, None
    specs, contract = f"{kinds.SPECS}/", f"{sides.contract}/"
    redactor = redactor_of(project)
    return (
        diffs.diff_of(project.git, sides.old, sides.with_specs, lambda path: path.startswith(specs), redactor),
        diffs.diff_of(project.git, sides.old, sides.new, lambda path: not path.startswith((specs, contract)), redactor),
    )


def _contract(project: Project, sides: Sides) -> dict[str, str]:
    entries = trees.listing(project.git, sides.new, [f"{sides.contract}/"])
    paths = sorted(entries, key=lambda path: (not path.endswith("/proposal.md"), path))
    contents = trees.read(project.git, {path: entries[path] for path in paths[:_MOST_CONTRACT_FILES]})
    files = {path.removeprefix(f"{sides.contract}/"): _excerpt(content) for path, content in contents.items()}
    if more := paths[_MOST_CONTRACT_FILES:]:
        files[f"Cut: {len(more):,} more"] = _excerpt("\n".join(more).encode(errors="replace"))
    return files


def _excerpt(content: bytes) -> str:
    if b"\0" in content[:_LONGEST_CONTRACT_FILE]:
        return "[A binary file.]"
    left_out = len(content) - _LONGEST_CONTRACT_FILE
    text = content[:_LONGEST_CONTRACT_FILE].decode("utf-8-sig", errors="replace").rstrip()
    return f"{text}\n\n[Cut: {left_out:,} bytes.]" if left_out > 0 else text
