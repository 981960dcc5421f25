"""`cl deliver`: prove the candidate against the remote's target, push it as a branch, and open a pull request."""

from collections.abc import Sequence

from changeloop.change import answer, delivery, register, steps
from changeloop.change.position import Position
from changeloop.contract.record import as_data
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.git.refs import Commit
from changeloop.land import commits, landing
from changeloop.land.commits import Proven
from changeloop.land.queue import Queue
from changeloop.proof.bench import Bench
from changeloop.store import ledger
from changeloop.store.records import Json
from changeloop.teams import pull_request, remote


def deliver(bench: Bench, change_id: str | None, *, to: str | None = None, message: str | None = None) -> Json:
    project = bench.project
    change = register.load(project, change_id)
    to = remote.choose(project.git, to or (change.delivery or {}).get("remote"), change.target)
    upstream = f"refs/remotes/{to}/{change.target}"
    with landing.turn(project, ()):
        remote.fetch(project.git, to, refs.branch_ref(change.target), upstream)
        change = delivery.settled(project, register.load(project, change.id))
        if change.phase == "archived":
            return answer.of_closed(change)
        gate = landing.gate(project, change.id)
        refs.identity(project.git)
        tip = refs.tip(project.git, upstream)
        assert tip
        queue = _Delivery(bench, to, tip, message)
        queue.land([gate])
    result = queue.results[change.id]
    if not isinstance(result, Refusal):
        return result
    if result.code in ("conflict", "candidate-fails") and not refs.contains(
        project.git, refs.branch_ref(change.target), tip.id
    ):
        result.fix = f"Bring {change.target} up to {to}'s with `git pull`. {result.fix}"
    raise result


class _Delivery(Queue):
    def __init__(self, bench: Bench, to: str, tip: Commit, message: str | None) -> None:
        super().__init__(bench, message=message, dry_run=False)
        self._remote = to
        self._upstream = tip

    def tips(self, position: Position) -> list[Commit]:
        return [self._upstream, *super().tips(position)[1:]]

    def publish(self, batch: Sequence[Proven]) -> None:
        [proven] = batch
        project, position = self.project, proven.assessment.position
        self._refuse_what_cannot_travel(position)
        name, branch = position.change.id, f"changeloop/{position.change.id}"
        record = self._recorded(proven, branch)
        commit, there = record["landed"]["commit"], remote.tip(project.git, self._remote, refs.branch_ref(branch))
        if there and there not in record["commits"]:
            message = f"Someone else has pushed to {branch} on {self._remote}."
            raise Refusal("branch-taken", message, "Bring their work into the sandbox, and delete that branch there.")
        if there != commit:
            remote.push(project.git, self._remote, commit, refs.branch_ref(branch), only_from=there)
            ledger.append(project, "deliver", name, commit=commit, remote=self._remote, branch=branch)
        register.update(project, name, lambda now: now._replace(delivery=record | {"pushed": position.identity}))
        title = project.git.run("log", "-1", "--no-show-signature", "--format=%s", commit)
        url = pull_request.open_or_update(project, self._remote, branch, position.change.target, title, proven.answer)
        record |= {"pushed": position.identity, "url": url or record["url"]}
        register.update(project, name, lambda now: now._replace(delivery=record))
        facts = {"state": "delivered", "delivery": answer.of_delivery(record), "next": steps.await_merge(name, record)}
        self.results[name] = proven.answer | facts

    def _recorded(self, proven: Proven, branch: str) -> Json:
        """The commit is on record before it is pushed, so that a repeat pushes the same one."""
        position = proven.assessment.position
        last = position.change.delivery or {"commits": [], "landings": [], "url": None, "pushed": None}
        of = [proven.candidate.tree, position.target.id, self.message, len(position.change.decisions)]
        if last.get("of") == of and last["remote"] == self._remote:
            return last
        [made] = commits.make(self.project, [proven], self.message)
        self._keep(position, made[""])
        record = last | {"remote": self._remote, "branch": branch, "of": of, "landed": commits.landed(proven, made[""])}
        record |= {"commits": [*last["commits"], made[""]], "landings": [*last["landings"], record["landed"]]}
        register.update(self.project, position.change.id, lambda now: now._replace(delivery=record))
        return record

    def _keep(self, position: Position, commit: str) -> None:
        """Any delivery may be the one that is merged, so each stays reachable, with its snapshot."""
        git, name, lead = self.project.git, f"delivered/{position.change.id}", position.strands[0]
        earlier = refs.resolve(git, f"refs/changeloop/{name}")
        self.project.pin(name, refs.working_commit(git, lead.tree, [commit, lead.head.id, *filter(None, [earlier])]))

    def _refuse_what_cannot_travel(self, position: Position) -> None:
        if any(strand.tree != strand.base.tree for strand in position.strands[1:]):
            message = "A change across several repositories cannot be one pull request."
            raise Refusal("spans-repositories", message, f"Land it with `cl land {position.change.id}`.")
        needs_base = (
            position.policy.land.strategy == "merge" or "signed" in as_data(position.policy.acceptance).values()
        )
        if needs_base and not refs.contains(self.project.git, self._upstream.id, position.base.id):
            message = f"The change builds on commits of {position.change.target} that {self._remote} lacks."
            raise Refusal("base-unpushed", message, "Get those there first.")
