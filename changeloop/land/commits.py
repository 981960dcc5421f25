"""The commits of a landing, each with its `proof.json` and its message."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change import multirepo
from changeloop.change.answers import ChangeStatus
from changeloop.change.candidate import Candidate
from changeloop.change.evaluation import Evaluation
from changeloop.change.multirepo import RepoPosition
from changeloop.change.position import Position
from changeloop.change.proof_file import ProofFile, SpecMoves
from changeloop.change.record import LEAD, Ending, Work
from changeloop.contract import kinds
from changeloop.git import refs, trees
from changeloop.git.process import Git
from changeloop.git.refs import Commit
from changeloop.git.replay import replay
from changeloop.land import messages, rebuilding
from changeloop.store import ledger, records
from changeloop.store.codec import to_json
from changeloop.store.project import Project


class Proven(NamedTuple):
    """One change of a batch, judged on the batch's last tree."""

    candidate: Candidate
    evaluation: Evaluation
    status: ChangeStatus


def make(project: Project, batch: Sequence[Proven], message: str | None) -> list[dict[str, str]]:
    """For each change, its commit in each repository that it touches, on top of those of the change before."""
    first = batch[0].evaluation.position
    names = [proven.evaluation.id for proven in batch]
    head = ledger.append(
        project, "landing", names[0], changes=names, onto=first.target.id, tree=batch[-1].candidate.tree
    )
    earlier = len(trees.children(project.git, first.target.tree, kinds.ARCHIVE))
    tips = {repo.member.name: repo.target for repo in first.repos}
    proofs: dict[str, trees.Entry | bytes | None] = {}
    made = []
    for order, proven in enumerate(batch, earlier + 1):
        position = proven.evaluation.position
        words = messages.of_landing(position, proven.status, message)
        words = messages.finished(project, position.change.target, words, position.change.id, head)
        (lead, tree), *others = zip(
            position.repos, multirepo.parts_of(position.repos, proven.candidate.tree), strict=True
        )
        touched = {repo.member.name: (repo, part) for repo, part in others if part != tips[repo.member.name].tree}
        tips |= {name: _commit(position, repo, tips[name], part, words) for name, (repo, part) in touched.items()}
        linked = {name: tips[name].id if name in touched else None for name in position.change.linked}
        proof = _proof(project, proven, lead, tips[LEAD], tree, order)._replace(
            tree=batch[-1].candidate.tree, batch=names, linked=linked, ledger=str(head)
        )
        text = json.dumps(to_json(proof), indent=2, ensure_ascii=False) + "\n"
        proofs[f"{proven.candidate.archive}/proof.json"] = trees.store(project.git, text.encode(errors="replace"))
        tips[LEAD] = _commit(position, lead, tips[LEAD], trees.edited(project.git, tree, proofs), words)
        made.append({name: tips[name].id for name in (*touched, LEAD)})
    return made


def ending(proven: Proven, commit: str) -> Ending:
    """What the change's record keeps once this commit has landed."""
    position = proven.evaluation.position
    work = {repo.member.name: Work(repo.head.id, repo.tree) for repo in position.repos}
    return Ending(
        work, position.change.id, commit, proven.candidate.archive, position.base.id, proven.status.evidence()
    )


def credited(git: Git, tree: str, parents: Sequence[str], message: str, start: str, end: str) -> str:
    """A commit by the first author of the commits after `start`. If it squashes them, it names the others too.

    The message must end with a paragraph that further trailers can join.
    """
    authors = [_person(*author) for author in refs.authors(git, start, end)]
    for name, address in authors[:1]:
        git = git.using(GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=address)
    if len(parents) == 1:
        seen = {address.casefold() or name for name, address in authors[:1]}
        for name, address in (*authors, *(_person(*other) for other in refs.co_authors(git, start, end))):
            if (address.casefold() or name) not in seen:
                seen.add(address.casefold() or name)
                message += f"Co-authored-by: {name} <{address}>\n"
    return refs.commit(git, tree, parents, message)


def _proof(project: Project, proven: Proven, lead: RepoPosition, onto: Commit, tree: str, order: int) -> ProofFile:
    evaluation, position = proven.evaluation, proven.evaluation.position
    likely = rebuilding.likely_snapshot(
        project.git, evaluation.id, base=lead.base.tree, onto=onto.tree, tree=tree, archive=proven.candidate.archive
    )
    root = refs.commit_at(project.git, f"{lead.base.id}^") if position.change.stacked else None
    ruling = evaluation.decisions.on_result(position.identity)
    return ProofFile(
        version=records.FORMAT,
        change=evaluation.id,
        target=position.change.target,
        landed=records.now(),
        order=order,
        evidence=proven.status.evidence(),
        specs=SpecMoves(position.contract.dropped, position.contract.renamed),
        base=root.id if root else position.base.id,
        below=rebuilding.remainder(project.git, root.tree, lead.base.tree) if root else None,
        onto=onto.id,
        snapshot=lead.tree,
        remainder=rebuilding.remainder(project.git, likely, lead.tree),
        signature=ruling.signature if ruling and ruling.decision == evaluation.acceptance else None,
    )


def _commit(position: Position, repo: RepoPosition, tip: Commit, tree: str, words: str) -> Commit:
    git, parents = repo.member.project.git, [tip.id]
    if position.policy.land.strategy == "merge":
        finishing = f"Finish the work on {position.change.id}\n"
        is_committed = repo.head.tree == repo.tree
        head = repo.head.id if is_committed else refs.commit(git, repo.tree, [repo.head.id], finishing)
        if not position.change.stacked:
            parents.append(head)
        elif own := replay(git, repo.member.project.common, repo.base, head, tip):  # without the parent's work
            parents.append(own.id)
    return Commit(credited(git, tree, parents, words, repo.base.id, repo.head.id), tree)


def _person(name: str, address: str) -> tuple[str, str]:
    name, address = (" ".join(refs.without_controls(part).split()) for part in (name, address))
    return name or address or "unknown", address
