"""The commits of a landing, each with its `proof.json` and its message."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.change import strands
from changeloop.change.assessment import Assessment
from changeloop.change.position import Position
from changeloop.change.strands import Strand
from changeloop.contract import kinds
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.land import rebuilding
from changeloop.land.candidate import Candidate
from changeloop.store import ledger, records
from changeloop.store.project import Project
from changeloop.store.records import Json

CHANGE_TRAILER = "Changeloop-Change"

_OF_CHECKS = ("name", "status", "reused", "why", "key", "receipt", "seconds", "counts", "waiver")
_OF_FINDINGS = ("id", "code", "blocking", "message", "fix", "place", "waiver")
_LOCAL_FINDINGS = ("receipt-ignored", "no-progress")


class Proven(NamedTuple):
    """One change of a batch, judged on the batch's last tree."""

    candidate: Candidate
    assessment: Assessment
    answer: Json


def make(project: Project, batch: Sequence[Proven], message: str | None) -> list[dict[str, str]]:
    """For each change, its commit in each repository that it touches, on top of those of the change before."""
    first = batch[0].assessment.position
    names = [proven.assessment.id for proven in batch]
    head = ledger.append(
        project, "landing", names[0], changes=names, onto=first.target.id, tree=batch[-1].candidate.tree
    )
    earlier = len(trees.children(project.git, first.target.tree, kinds.ARCHIVE))
    tips = {strand.member.name: strand.target for strand in first.strands}
    proofs: dict[str, trees.Entry | bytes | None] = {}
    made = []
    for order, proven in enumerate(batch, earlier + 1):
        position = proven.assessment.position
        words = with_trailers(_message(proven, message), position.change.id, head)
        (lead, tree), *others = zip(
            position.strands, strands.parts_of(position.strands, proven.candidate.tree), strict=True
        )
        touched = {
            strand.member.name: (strand, part) for strand, part in others if part != tips[strand.member.name].tree
        }
        tips |= {name: _commit(position, strand, tips[name], part, words) for name, (strand, part) in touched.items()}
        proof = _proof(proven, batch) | _for_verifying(project, proven, lead, tips[""], tree)
        proof |= {"linked": {name: tips[name].id if name in touched else None for name in position.change.linked}}
        text = json.dumps(proof | {"order": order, "ledger": str(head)}, indent=2, ensure_ascii=False) + "\n"
        proofs[f"{proven.candidate.archive}/proof.json"] = trees.store(project.git, text.encode(errors="replace"))
        tips[""] = _commit(position, lead, tips[""], trees.edited(project.git, tree, proofs), words)
        made.append({name: tips[name].id for name in (*touched, "")})
    return made


def landed(proven: Proven, commit: str) -> Json:
    """What the change's record keeps once this commit has landed."""
    position = proven.assessment.position
    work = {strand.member.name: {"head": strand.head.id, "snapshot": strand.tree} for strand in position.strands}
    facts = {
        "change": position.change.id,
        "commit": commit,
        "archive": proven.candidate.archive,
        "base": position.base.id,
    }
    return facts | {"work": work, "answer": evidence(proven.answer)}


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
        "tree": batch[-1].candidate.tree,
        "batch": [other.assessment.id for other in batch],
        **evidence(proven.answer),
        "specs": {
            "dropped": [scenario._asdict() for scenario in contract.dropped],
            "renamed": [[old._asdict(), new._asdict()] for old, new in contract.renamed],
        },
    }


def _for_verifying(project: Project, proven: Proven, lead: Strand, onto: Commit, tree: str) -> Json:
    assessment, archive = proven.assessment, proven.candidate.archive
    likely = rebuilding.likely_snapshot(
        project.git, assessment.id, base=lead.base.tree, onto=onto.tree, tree=tree, archive=archive
    )
    signature = (assessment.acceptance or {}).get("signature")
    remainder = rebuilding.remainder(project.git, likely, lead.tree)
    return {"onto": onto.id, "snapshot": lead.tree, "remainder": remainder, "signature": signature}


def _commit(position: Position, strand: Strand, tip: Commit, tree: str, words: str) -> Commit:
    git, parents = strand.member.project.git, [tip.id]
    if position.policy.land.strategy == "merge":
        finishing = f"Finish the work on {position.change.id}\n"
        is_committed = strand.head.tree == strand.tree
        parents.append(strand.head.id if is_committed else refs.commit(git, strand.tree, [strand.head.id], finishing))
    for name, address in refs.authors(git, strand.base.id, strand.head.id)[:1]:
        git = git.using(GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=address)
    return Commit(refs.commit(git, tree, parents, words), tree)


def _message(proven: Proven, given: str | None) -> str:
    opening = given or f"{title_of(proven.assessment.id)}\n\n{proven.answer['why']}"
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
