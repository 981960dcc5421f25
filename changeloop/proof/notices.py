"""What the built-in checks leave to a person."""

from collections.abc import Iterator

from changeloop.contract import patterns
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import DISAGREEMENT
from changeloop.proof.subject import Subject, diff_between
from changeloop.store.project import Project

_LOOK = "Read this edit before you accept."


def findings_of(project: Project, subject: Subject, verdict: CheckVerdict) -> Iterator[Finding]:
    check, receipt = verdict.job.check, verdict.receipt
    if check.uses in ("golden", "policy"):
        yield from _edits_to_the_standard(project, subject, verdict)
    if not check.uses or not receipt:
        return
    if verdict.status == "pass":
        for number, remark in enumerate(receipt.remarks, 1):
            place = f"{remark.file}:{remark.line}" if remark.line else remark.file
            if remark.level == "warning":
                yield Finding(remark.rule, f"{verdict.name}:{number}", remark.message, remark.fix, False, place)
    elif verdict.status != "waived" and receipt.reviewers_disagree:
        fix = f"Fix what the refusal names, or ask a person to waive {verdict.name}."
        yield Finding(DISAGREEMENT, verdict.name, receipt.remarks[0].message, fix, for_person=verdict.name)


def _edits_to_the_standard(project: Project, subject: Subject, verdict: CheckVerdict) -> Iterator[Finding]:
    check = verdict.job.check
    paths = list(diff_between(project, subject.own.base, subject.own.tree) if subject.own else subject.diff)
    if check.uses == "policy":
        globs = check.options["files"]
        for path in project.cache.remember(("select", globs, paths), lambda: patterns.select(globs, paths)):
            message = f"The change edits {path}, a rule of {verdict.name}. Until it lands, the old rules apply too."
            yield Finding("policy-changed", path, message, _LOOK, False, path)
    elif (path := check.options["file"]) in paths:
        message = f"The change edits {path}, the output that {verdict.name} expects."
        yield Finding("golden-changed", path, message, _LOOK, False, path)
