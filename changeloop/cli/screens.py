"""What a person reads before deciding: what needs attention, then the claims with their evidence, then the diff."""

from collections.abc import Iterator

from changeloop.change import looks
from changeloop.change.assessment import Assessment
from changeloop.change.deciding import Waivable
from changeloop.change.looks import Diff
from changeloop.cli import text, views
from changeloop.contract.kinds import CONFIG_FILE, HUMAN
from changeloop.git import trees
from changeloop.store.project import Project
from changeloop.store.records import Json

_DIFF_LINES = 120
_MOST_FILES = 25
_MOST_TESTS = 5
_FIRST = ("check-edited", "runner-edited", "script-edited")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def acceptance(project: Project, assessment: Assessment, described: Json) -> Iterator[str]:
    answer = text.harmless(described)
    yield from _heading(assessment, answer)
    if attention := list(_attention(answer)):
        yield from _section("Needs your attention", attention)
    if amended := looks.contract_since_approval(project, assessment):
        yield from _section("The contract since its approval", list(_cut(amended)))
    yield from _section(
        "Claims", [line for claim in answer["claims"] for line in _claim(claim)] or ["  None: it changes only prose."]
    )
    yield from _section("Checks", list(views.evidence(answer | {"claims": []})))
    if since := looks.since_last_look(project, assessment.position):
        yield from _section(f"Changed since you looked at {since[0]}", list(_diff(since[1])))
    else:
        yield from _section("Diff", list(_diff(looks.whole_diff(project, assessment.position))))
    if attention:
        yield text.paint(
            f"Above the diff, {'one thing needs' if len(attention) == 1 else 'several things need'} your attention.",
            "yellow",
        )


def contract(project: Project, assessment: Assessment, described: Json) -> Iterator[str]:
    yield from _heading(assessment, text.harmless(described))
    if amended := looks.contract_since_approval(project, assessment):
        amendment = assessment.decisions.on_contract("amend", assessment.position.contract.digest)
        yield (
            f"Amended because: {text.one_line(text.harmless(amendment['why']))}"
            if amendment
            else "Edited, with no reason given."
        )
        yield from _section("The contract since its approval", list(patch_lines(amended)))
        return
    for name, content in text.harmless(looks.contract_files(project, assessment.position)).items():
        yield from _section(text.one_line(name), list(text.indented(content.rstrip(), "  ")))


def waiver(project: Project, assessment: Assessment, described: Json, thing: Waivable, reason: str) -> Iterator[str]:
    yield from views.change(text.harmless(described))
    if thing.name == "check-edited":
        yield from patch_lines(
            trees.patch(project.git, assessment.position.base.tree, assessment.position.tree, CONFIG_FILE)
        )
    yield ""
    yield f"To be waived: {text.one_line(text.harmless(thing.description), 600)}"
    yield f"Because: {text.one_line(text.harmless(reason), 600)}"


def patch_lines(patch: str) -> Iterator[str]:
    in_header = False
    for line in text.harmless(patch).rstrip("\n").split("\n"):
        in_header = line.startswith("diff --git ") or (in_header and not line.startswith("@@"))
        if not in_header:
            yield text.paint(line, _DIFF_STYLES.get(line[:1]))
        elif not line.startswith(("index ", "--- ", "+++ ")):
            yield text.paint(line, "bold" if line.startswith("diff") else "dim")


def _heading(assessment: Assessment, answer: Json) -> Iterator[str]:
    yield ""
    yield views.headline(answer)
    yield f"  {text.one_line(text.harmless(assessment.position.contract.why) or answer['why'], 400)}"
    yield ""


def _section(title: str, lines: list[str]) -> Iterator[str]:
    yield text.paint(title, "bold")
    yield from lines
    yield ""


def _attention(answer: Json) -> Iterator[str]:
    def item(words: str) -> str:
        return f"  {text.paint('!', 'yellow')} {text.one_line(words, 600)}"

    for finding in sorted(answer["findings"], key=lambda finding: finding["code"] not in _FIRST):
        yield item(finding["message"] + (f" Waived {views.waiver(finding['waiver'])}" if finding["waiver"] else ""))
    for check in answer["checks"]:
        if check["waiver"]:
            yield item(f"The check {check['name']} is waived {views.waiver(check['waiver'])}")
        elif check["status"] == "deferred":
            yield item(f"The check {check['name']} has not run: it runs at Land.")
    for claim in answer["claims"]:
        if claim["waiver"]:
            yield item(f"The claim {claim['id']} is waived {views.waiver(claim['waiver'])}")
        elif claim["check"] == HUMAN:
            yield item(f"Only you can judge this: {claim['says']}")
        elif claim["weaker"]:
            yield item(f"The claim {claim['id']} has weaker evidence: {claim['weaker']}.")


def _claim(claim: Json) -> Iterator[str]:
    yield f"  {text.word(claim['status'])}  {claim['id']}: {text.one_line(claim['says'])}"
    yield text.paint(f"      {claim['kind']}, {views.about_claim(claim)}", "dim")
    yield from (text.paint(f"      {text.one_line(test)}", "dim") for test in claim["tests"][:_MOST_TESTS])


def _diff(diff: Diff) -> Iterator[str]:
    rows = [
        [text.paint(f"+{added}", "green"), text.paint(f"-{removed}", "red"), text.one_line(text.harmless(path))]
        for path, (added, removed) in diff.counts.items()
    ]
    yield from text.table(rows[:_MOST_FILES], "  ")
    yield f"  and {text.count(len(rows) - _MOST_FILES, 'more file')}\n" if len(rows) > _MOST_FILES else ""
    yield from _cut(diff.patch)


def _cut(patch: str) -> Iterator[str]:
    lines = list(patch_lines(patch))
    yield from lines[:_DIFF_LINES]
    if len(lines) > _DIFF_LINES:
        yield text.paint(
            f"{text.count(len(lines) - _DIFF_LINES, 'more line')}: answer d to read the whole diff.", "yellow"
        )
