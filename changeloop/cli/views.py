"""A change's status as lines of text: one aligned line for each check and claim, with detail only on failure."""

from collections import Counter
from collections.abc import Iterator, Sequence

from changeloop.change.answers import Attempt, ChangeList, ChangeStatus, CheckResult, ClaimResult, FindingResult, Step
from changeloop.cli import text
from changeloop.errors import Error, Problem
from changeloop.report import formatting
from changeloop.report.evidence import ON_BASE, tally

_MOST_ATTEMPTS = 10
_MOST_FAILURES = 8
_MOST_FINDINGS = 15
_MOST_PROBLEMS = 30
_LONGEST_MESSAGE = 10_200  # what a person wrote is shown whole
_IN_THEIR_WORDS = ("question-open", "comment-open", "rejected")
_ON_BASE = {"red": ", red on the base", "green": ", green on the base"}


def status(answer: ChangeStatus | ChangeList) -> Iterator[str]:
    return changes(answer) if isinstance(answer, ChangeList) else change(answer)


def change(status: ChangeStatus) -> Iterator[str]:
    yield headline(status)
    if status.sandbox and status.state == "draft":
        yield f"  sandbox  {status.sandbox}"
    yield from problems(status.problems)
    yield from evidence(status.checks, status.claims, status.findings)
    if colours := Counter((status.added_tests or {}).values()):
        told = ", ".join(f"{count:,} {ON_BASE[colour]}" for colour, count in sorted(colours.items(), reverse=True))
        yield f"  {text.count(colours.total(), 'added test')}; on the base: {told}"
    for question in status.questions or ():
        if question.answer:
            yield f"  asked     {text.one_line(question.text, 600)}"
            yield f"  answered  {text.one_line(question.answer.text, _LONGEST_MESSAGE)}"
    yield from _attempts(status.attempts or ())
    if status.running:
        yield f"  running  {text.one_line(formatting.progress(status.running))}"
    if status.acceptance:
        yield f"  accepted {status.acceptance}"
    if status.paths is not None:
        yield f"It would change {text.count(len(status.paths), 'file')} of {status.target}. Nothing has moved."
    elif status.state == "archived" and status.commit:
        yield f"Landed on {status.target} as {status.commit[:10]}."


def changes(answer: ChangeList) -> Iterator[str]:
    if not answer.changes:
        yield 'No change is open. Start one with `cl change new ID --why "..."`.'
        return
    rows = [[text.paint(title, "dim") for title in ("change", "state", "risk", "target", "next")]]
    for margin, each in _as_stacks(answer.changes):
        step = f"{each.next.owner}: {each.next.command}" if each.next else ""
        if each.running:
            step = f"running: {text.one_line(formatting.progress(each.running), 60)}"
        rows.append([margin + each.change, text.word(each.state), each.risk or "", each.target, step])
    yield from text.table(rows)
    for each in answer.changes:
        for finding in each.findings:
            if finding.code.endswith("-overlap"):
                yield f"{text.word('note')}  {each.change}: {text.one_line(finding.message)}"


def _as_stacks(
    every: Sequence[ChangeStatus], parent: str | None = None, margin: str = ""
) -> Iterator[tuple[str, ChangeStatus]]:
    """Each change below its parent, with the lines that lead to it."""
    listed = {each.change for each in every}
    level = [each for each in every if (each.parent if each.parent in listed else None) == parent]
    for each in level:
        twig, stem = ("└─ ", "   ") if each is level[-1] else ("├─ ", "│  ")
        yield margin + twig if parent else "", each
        yield from _as_stacks(every, each.change, margin + stem if parent else "")


def headline(status: ChangeStatus) -> str:
    risk = f"{status.risk} risk" if status.risk else ""
    if status.risk_reasons:
        risk += f" ({text.one_line('; '.join(map(str, status.risk_reasons[:2])))})"
    after = f"after {status.parent}" if status.parent else ""
    parts = (text.paint(status.change, "bold"), text.word(status.state), risk, f"target {status.target}", after)
    return "  ".join(filter(None, parts))


def evidence(
    checks: Sequence[CheckResult], claims: Sequence[ClaimResult] = (), findings: Sequence[FindingResult] = ()
) -> Iterator[str]:
    rows = [["check", check.name, text.word(check.status), _about_check(check)] for check in checks]
    rows += (["claim", claim.id, text.word(claim.status), about_claim(claim)] for claim in claims)
    yield from text.table(rows, "  ")
    for check in checks:
        if check.log:
            yield from _failure(check)
    for finding in findings[:_MOST_FINDINGS]:
        yield from _finding(finding)
    if len(findings) > _MOST_FINDINGS:
        yield f"  and {text.count(len(findings) - _MOST_FINDINGS, 'more finding')}, which --json lists"


def problems(found: Sequence[Problem], margin: str = "  ") -> Iterator[str]:
    for problem in found[:_MOST_PROBLEMS]:
        yield f"{margin}{text.paint(text.one_line(problem.place, 500), 'bold')}: {text.one_line(problem.message, 500)}"
        if problem.fix:
            yield f"{margin}  {text.one_line(problem.fix, 500)}"
    if len(found) > _MOST_PROBLEMS:
        yield f"{margin}and {len(found) - _MOST_PROBLEMS} more, which --json lists"


def error(error: Error) -> Iterator[str]:
    only_repeats_a_problem = error.problems and error.fix == error.problems[0].fix
    message = text.count(len(error.problems), "problem") if only_repeats_a_problem else error.message
    yield f"{text.paint('error:', 'red')} {message}"
    yield from problems(error.problems)
    if not only_repeats_a_problem:
        yield f"{text.paint('fix:', 'cyan')} {error.fix}"


def next_step(step: Step) -> Iterator[str]:
    yield f"{text.paint('next', 'cyan')} ({step.owner}): {text.one_line(step.why, 500)}"
    options = step.options or ()
    rows = [
        [each.command.replace("\n", " "), text.paint(f"# {text.one_line(each.label, 60)}", "dim")] for each in options
    ]
    yield from text.table(rows if len(rows) > 1 else [[step.command]], "  ")


def about_claim(claim: ClaimResult) -> str:
    if claim.waiver or claim.note or claim.status != "pass":
        return text.one_line(str(claim.waiver or claim.note or ""), 600)
    if claim.weaker:
        return f"weaker: {claim.weaker}"
    if not claim.tests:
        return "judged by a person"
    return text.count(len(claim.tests), "test") + _ON_BASE.get(claim.on_base or "", "")


def _attempts(attempts: Sequence[Attempt]) -> Iterator[str]:
    rows = []
    for each in attempts[-_MOST_ATTEMPTS:]:
        ending = f"{each.ending} ({each.exit_code})" if each.exit_code else each.ending or "running"
        spent = ", ".join([formatting.duration(each.seconds), *formatting.usage(each.tokens, each.cost)])
        rows.append(
            [f"attempt {each.number}", text.one_line(each.agent, 30), ending, text.word(each.state or ""), spent]
        )
    for row, each in zip(text.table(rows, "  "), attempts[-_MOST_ATTEMPTS:], strict=True):
        yield row
        if each.last_line:
            yield text.paint(f"    | {text.one_line(each.last_line)}", "dim")
    if attempts and attempts[-1].log:
        yield f"  output of attempt {attempts[-1].number}: {attempts[-1].log}"


def _about_check(check: CheckResult) -> str:
    if check.waiver or not check.receipt:
        return text.one_line(str(check.waiver or check.note or check.why), 600)
    if check.status == "stale":
        return text.one_line(check.why)
    how = f"ran in {check.seconds:.1f} s: {check.why}"
    if check.reused:
        how = "reused" if check.status == "pass" else "as last seen"
    return text.one_line(", ".join(filter(None, (tally(check.counts), how))))


def _finding(finding: FindingResult) -> Iterator[str]:
    label = "blocking" if finding.blocking else "note"
    if finding.waiver:
        label = "waived"
    width = _LONGEST_MESSAGE if finding.code in _IN_THEIR_WORDS else 600
    yield f"  {text.word(label)}  {text.one_line(finding.id)}: {text.one_line(finding.message, width)}"
    if finding.waiver or finding.blocking or finding.code in ("no-progress", "oversized", "parent-moved"):
        yield f"    {text.one_line(str(finding.waiver or finding.fix), 600)}"


def _failure(check: CheckResult) -> Iterator[str]:
    note = f": {text.one_line(check.note, 800)}" if check.note else ""
    yield ""
    yield f"  {text.paint(check.name, 'bold')} {text.word(check.status)}{note}"
    if check.also_on_base:
        yield "    It fails on the base too, so this change may not be the cause."
    for failure in (check.failures or [])[:_MOST_FAILURES]:
        name = text.one_line(failure.test.removeprefix(f"{failure.file}::"))
        yield f"    {_place(failure.file, failure.line)}{name}{'  (also on the base)' if failure.also_on_base else ''}"
        if failure.message:
            yield f"      {text.one_line(text.without_colours(failure.message))}"
    if any(failure.also_on_base for failure in check.failures or ()):
        yield "    A person can list the tests that are red on the base under `known_failures` in changeloop.yaml."
    for remark in (check.remarks or [])[:_MOST_FAILURES]:
        words = text.one_line(f"{remark.rule}: {remark.message} {remark.fix}", 500)
        yield f"    {_place(remark.file, remark.line)}{words}"
    if (more := (check.counts or {}).get("fail", 0) - _MOST_FAILURES) > 0:
        yield f"    and {more:,} more"
    if check.log_tail:
        yield from (text.paint(line, "dim") for line in text.indented(text.without_colours(check.log_tail), "    | "))
    yield f"    whole log: cl receipts show {check.receipt}"
    if check.fix:
        yield from text.indented(f"fix: {check.fix.strip()}")


def _place(file: str | None, line: int | None) -> str:
    return f"{text.one_line(Problem(file, line, '', '').place)}  " if file else ""
