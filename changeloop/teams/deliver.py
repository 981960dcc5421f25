"""`cl deliver`: prove the candidate against the remote's target, push it as a branch, and open a pull request."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change import delivery, describe, registry, stacks
from changeloop.change.answers import ChangeStatus
from changeloop.change.position import Position, position_of
from changeloop.change.record import LEAD, Change, Delivery
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.git.refs import Commit
from changeloop.land import commits, landing
from changeloop.land.commits import Proven
from changeloop.land.publishers import local_tips
from changeloop.land.queue import Queue
from changeloop.proof.scheduler import Scheduler
from changeloop.sandbox.secrets import redactor_for
from changeloop.store import ledger
from changeloop.store.project import Project
from changeloop.teams import pull_request, remote


def deliver(
    scheduler: Scheduler, change_id: str | None, *, to: str | None = None, message: str | None = None
) -> ChangeStatus:
    project = scheduler.project
    change = registry.load(project, change_id)
    if change.delivery and not to:
        to = change.delivery.remote
    to = remote.choose(project.git, to, change.target)
    upstream = f"refs/remotes/{to}/{change.target}"
    with landing.turn(project, ()):
        remote.fetch(project.git, to, refs.branch_ref(change.target), upstream)
        change = delivery.settled(project, registry.load(project, change.id))
        if change.phase == "archived":
            return describe.closed(change)
        admitted = landing.admit(project, change.id)
        if isinstance(admitted, ChangeStatus):
            return admitted
        refs.identity(project.git)
        tip, onto = _upstream(project, change, to)
        message = message and redactor_for(project, admitted.position.policy)(message)
        queue = Queue(scheduler, ToPullRequest(project, to, tip, onto, message))
        queue.land([admitted])
    result = queue.results[change.id]
    error, local = result.error, refs.branch_ref(change.target)
    if error and error.code in ("conflict", "candidate-fails") and not refs.contains(project.git, local, tip.id):
        fix = f"Bring {change.target} up to {to}'s with `git pull`. {error.fix}"
        return result._replace(error=error._replace(fix=fix))
    return result


def _upstream(project: Project, change: Change, to: str) -> tuple[Commit, str]:
    """The remote's target, or for a child of an open change, that change's own pull request."""
    parent = stacks.open_parent(project, change)
    parent = parent and delivery.settled(project, parent)
    name, onto = f"refs/remotes/{to}/{change.target}", change.target
    if parent and parent.phase == "open":
        sent = parent.delivery
        if not sent or sent.remote != to or sent.pushed != position_of(project, parent).identity:
            message = f"{change.id} builds on {parent.id}, which is not delivered as it is now."
            raise Refusal("parent-not-delivered", message, "Run `{command}` first.", command=f"cl deliver {parent.id}")
        name, onto = sent.commits[-1], sent.branch
    tip = refs.commit_at(project.git, name)
    assert tip
    return tip, onto


class ToPullRequest(NamedTuple):
    project: Project
    remote: str
    upstream: Commit
    onto: str  # the branch there that the pull request is for
    message: str | None

    def tips(self, position: Position) -> list[Commit]:
        return [self.upstream, *local_tips(position)[1:]]

    def publish(self, batch: Sequence[Proven]) -> list[ChangeStatus]:
        [proven] = batch
        project, position, name = self.project, proven.evaluation.position, proven.status.change
        self._refuse_what_cannot_travel(position)
        record = self._recorded(proven)
        commit, ref = record.commits[-1], refs.branch_ref(record.branch)
        there = remote.tip(project.git, self.remote, ref)
        if there and there not in record.commits:
            message = f"Someone else has pushed to {record.branch} on {self.remote}."
            raise Refusal("branch-taken", message, "Bring their work into the sandbox, and delete that branch there.")
        if there != commit:
            remote.push(project.git, self.remote, commit, ref, only_from=there)
            ledger.append(project, "deliver", name, commit=commit, remote=self.remote, branch=record.branch)
        record = self._save(name, record._replace(pushed=position.identity))
        title = project.git.run("log", "-1", "--no-show-signature", "--format=%s", commit)
        url = pull_request.open_or_update(project, self.remote, record.branch, self.onto, title, proven.status)
        return [describe.delivered(proven.status, self._save(name, record._replace(url=url or record.url)))]

    def _recorded(self, proven: Proven) -> Delivery:
        """The commit is on record before it is pushed, so that a repeat pushes the same one."""
        position, name = proven.evaluation.position, proven.status.change
        last = position.change.delivery or Delivery(self.remote, f"changeloop/{name}", [], [], [], None, None)
        of: list[object] = [proven.candidate.tree, position.target.id, self.message, len(position.change.decisions)]
        if last.of == of and last.remote == self.remote:
            return last
        commit = commits.make(self.project, [proven], self.message)[0][LEAD]
        self._keep(position, commit)
        endings = [*last.landings, commits.ending(proven, commit)]
        return self._save(
            name, last._replace(remote=self.remote, of=of, commits=[*last.commits, commit], landings=endings)
        )

    def _save(self, change_id: str, record: Delivery) -> Delivery:
        registry.update(self.project, change_id, lambda now: now._replace(delivery=record))
        return record

    def _keep(self, position: Position, commit: str) -> None:
        """Any delivery may be the one that is merged, so each stays reachable, with its snapshot."""
        git, name, lead = self.project.git, f"delivered/{position.change.id}", position.repos[0]
        earlier = refs.resolve(git, f"refs/changeloop/{name}")
        self.project.refs.pin(
            name, refs.working_commit(git, lead.tree, [commit, lead.head.id, *filter(None, [earlier])])
        )

    def _refuse_what_cannot_travel(self, position: Position) -> None:
        if any(repo.tree != repo.base.tree for repo in position.repos[1:]):
            message = "A change across several repositories cannot be one pull request."
            raise Refusal(
                "spans-repositories", message, "Land it with `{command}`.", command=f"cl land {position.change.id}"
            )
        base = f"{position.base.id}^" if position.change.stacked else position.base.id
        needs_base = position.policy.land.strategy == "merge" or "signed" in position.policy.acceptance
        if needs_base and not refs.contains(self.project.git, self.upstream.id, base):
            message = f"The change builds on commits of {position.change.target} that {self.remote} lacks."
            raise Refusal("base-unpushed", message, "Get those there first.")
