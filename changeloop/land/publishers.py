"""Where a proven batch goes. `teams/deliver.py` has the publisher for a pull request."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from changeloop.change import adoption, multirepo, registry
from changeloop.change.answers import ChangeStatus
from changeloop.change.multirepo import RepoPosition
from changeloop.change.position import Position
from changeloop.change.record import LEAD
from changeloop.contract import kinds, patterns
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.land import commits, finalize, publish, publish_many
from changeloop.land.commits import Proven
from changeloop.land.follow_up import FollowUp
from changeloop.sandbox import setup
from changeloop.sandbox.secrets import redactor_for
from changeloop.store.journal import Plan
from changeloop.store.project import Project


class Publisher(Protocol):
    def tips(self, position: Position) -> list[Commit]:
        """What the candidate is built on, in each of the change's repositories."""

    def publish(self, batch: Sequence[Proven]) -> list[ChangeStatus]: ...


class ToTarget(NamedTuple):
    """Moves the target, in one repository or in several."""

    project: Project
    message: str | None = None

    def tips(self, position: Position) -> list[Commit]:
        return local_tips(position)

    def publish(self, batch: Sequence[Proven]) -> list[ChangeStatus]:
        project, first = self.project, batch[0].evaluation.position
        changes = [proven.evaluation.position.change for proven in batch]
        if any(registry.load(project, change.id).decisions != change.decisions for change in changes):
            raise publish.Moved(refs.branch_ref(first.change.target))  # someone thought again while the checks ran
        diff = trees.differences(project.git, first.target.tree, batch[-1].candidate.tree)
        given_up = _adopted_copies(project, batch)
        message = self.message and redactor_for(project, first.policy)(self.message)
        made = commits.make(project, batch, message)
        endings = [commits.ending(proven, its[LEAD]) for proven, its in zip(batch, made, strict=True)]
        follow_up = FollowUp(endings, message=message, given_up=given_up, notes=_checkout_advice(first, diff))
        last_commits = {name: commit for its in made for name, commit in its.items()}
        plan = _plan(first, last_commits, [change.id for change in changes], follow_up)
        publish_many.start(project, plan)
        finalize.finish(project, plan)
        return [_archived(proven, ending.commit) for proven, ending in zip(batch, endings, strict=True)]


class DryRun(NamedTuple):
    project: Project

    def tips(self, position: Position) -> list[Commit]:
        return local_tips(position)

    def publish(self, batch: Sequence[Proven]) -> list[ChangeStatus]:
        first, tree = batch[0].evaluation.position, batch[-1].candidate.tree
        given_up = _adopted_copies(self.project, batch)
        for repo, part in zip(first.repos, multirepo.parts_of(first.repos, tree), strict=True):
            if checkout := publish.checkout_of(repo.member.project, refs.branch_ref(repo.member.branch)):
                publish.refuse_overlap(checkout, repo.target.id, part, given_up)
        paths = list(trees.differences(self.project.git, first.target.tree, tree))
        return [proven.status._replace(dry_run=True, paths=paths) for proven in batch]


def local_tips(position: Position) -> list[Commit]:
    return [multirepo.tip_of(repo.member.project, repo.member.branch) for repo in position.repos]


def _archived(proven: Proven, commit: str) -> ChangeStatus:
    status = proven.status._replace(state="archived", next=None, commit=commit, archive=proven.candidate.archive)
    return status if proven.evaluation.position.sandbox.path.exists() else status._replace(sandbox=None)


def _plan(position: Position, new_commits: Mapping[str, str], names: Sequence[str], follow_up: FollowUp) -> Plan:
    def plan_of(repo: RepoPosition, then: FollowUp | None = None) -> Plan:
        member = repo.member
        ref = refs.branch_ref(member.branch)
        return publish.plan_for(member.project, ref, repo.target.id, new_commits[member.name], names, then)

    lead, *others = position.repos
    touched = [repo for repo in others if repo.member.name in new_commits]
    linked = [(os.path.relpath(repo.member.project.home, lead.member.project.home), plan_of(repo)) for repo in touched]
    return plan_of(lead, follow_up._replace(linked=linked))


def _adopted_copies(project: Project, batch: Sequence[Proven]) -> list[str]:
    copies = []
    for change in (proven.evaluation.position.change for proven in batch):
        if change.adopted:
            checkout = publish.checkout_of(project, refs.branch_ref(change.target)) or project.home
            copies += adoption.untouched_copy(change, checkout)
    return copies


def _checkout_advice(position: Position, diff: Mapping[str, trees.Difference]) -> list[str]:
    notes = []
    command = position.policy.setup.run
    if command and patterns.select(setup.inputs_of(position.policy), diff):
        notes.append(f"The setup's inputs have changed. In your checkout, run: {kinds.command_text(command)}")
    if any(new and new.mode == trees.SUBMODULE_MODE for _, new in diff.values()):
        notes.append("A submodule has moved. In your checkout, run: git submodule update --init --recursive")
    return notes
