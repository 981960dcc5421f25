"""The commits of a landing, each with its `proof.json` and its message."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.change.assessment import Assessment
from changeloop.contract import kinds
from changeloop.git import refs, trees
from changeloop.land.candidate import Candidate
from changeloop.store import ledger, records
from changeloop.store.project import Project
from changeloop.store.records import Json

CHANGE_TRAILER = "Changeloop-Change"

_OF_CHECKS = ("name", "status", "key", "receipt", "seconds", "counts", "waiver")
_OF_FINDINGS = ("id", "code", "blocking", "message", "waiver")
_LOCAL_FINDINGS = ("receipt-ignored", "no-progress")


class Proven(NamedTuple):
    """One change of a batch, judged on the batch's last tree."""

    candidate: Candidate
    assessment: Assessment
    answer: Json


def make(project: Project, batch: Sequence[Proven], message: str | None) -> list[str]:
    """One commit for each change, each on top of the one before."""
    git, tip = project.git, batch[0].assessment.position.target
    names = [proven.assessment.id for proven in batch]
    head = ledger.append(project, "landing", names[0], changes=names, onto=tip.id, tree=batch[-1].candidate.tree)
    earlier = len(trees.children(git, tip.tree, kinds.ARCHIVE))
    proofs: dict[str, trees.Entry | bytes | None] = {}
    commits = [tip.id]
    for order, proven in enumerate(batch, earlier + 1):
        proof = _proof(proven, batch) | {"order": order, "ledger": str(head)}
        text = json.dumps(proof, indent=2, ensure_ascii=False) + "\n"
        proofs[f"{proven.candidate.archive}/proof.json"] = trees.store(git, text.encode(errors="replace"))
        parents = [commits[-1], *_branch_commit(project, proven.assessment)]
        words = with_trailers(_message(proven, message), proven.assessment.id, head)
        commits.append(refs.commit(git, trees.edited(git, proven.candidate.tree, proofs), parents, words))
    return commits[1:]


def with_trailers(message: str, change_id: str, head: ledger.Head) -> str:
    return f"{message.strip()}\n\n{CHANGE_TRAILER}: {change_id}\n{ledger.TRAILER}: {head}\n"


def title_of(change_id: str) -> str:
    return change_id.replace("-", " ").capitalize()


def evidence(answer: Json) -> Json:
    """What is worth keeping of an answer. It holds no path of this machine."""
    findings = [finding for finding in answer["findings"] if finding["code"] not in _LOCAL_FINDINGS]
    return {name: answer[name] for name in ("why", "risk", "risk_reasons", "claims", "approval", "acceptance")} | {
        "checks": [{name: check[name] for name in _OF_CHECKS} for check in answer["checks"]],
        "findings": [{name: finding[name] for name in _OF_FINDINGS} for finding in findings],
    }


def _proof(proven: Proven, batch: Sequence[Proven]) -> Json:
    position = proven.assessment.position
    contract = position.contract
    return {
        "version": records.FORMAT,
        "change": position.change.id,
        "target": position.change.target,
        "landed": records.now(),
        "base": position.base.id,
        "snapshot": position.tree,
        "tree": batch[-1].candidate.tree,
        "batch": [other.assessment.id for other in batch],
        **evidence(proven.answer),
        "specs": {
            "dropped": [scenario._asdict() for scenario in contract.dropped],
            "renamed": [[old._asdict(), new._asdict()] for old, new in contract.renamed],
        },
    }


def _branch_commit(project: Project, assessment: Assessment) -> list[str]:
    position = assessment.position
    if position.policy.land.strategy == "squash":
        return []
    if position.head.tree == position.tree:
        return [position.head.id]
    return [refs.commit(project.git, position.tree, [position.head.id], f"Finish the work on {assessment.id}\n")]


def _message(proven: Proven, given: str | None) -> str:
    why = proven.assessment.position.contract.why or proven.assessment.position.change.why
    opening = given or f"{title_of(proven.assessment.id)}\n\n{why}"
    return f"{opening.strip()}\n\n" + "\n".join(" ".join(line.split()) for line in _evidence_lines(proven.answer))


def _evidence_lines(answer: Json) -> Iterator[str]:
    for claim in answer["claims"]:
        if claim["status"] == "pass":
            yield f"{'Judged by a person' if claim['check'] == kinds.HUMAN else 'Proven'}: {claim['says']}"
    for kind, name in (("checks", "name"), ("claims", "id"), ("findings", "id")):
        for waived in (thing for thing in answer[kind] if thing["waiver"]):
            yield f"Waived: {waived[name]} ({waived['waiver']['reason']})"
    acceptance = answer["acceptance"]
    yield (
        "Accepted by policy."
        if acceptance["level"] == "none"
        else f"Accepted by {acceptance['by']} ({acceptance['level']})."
    )
