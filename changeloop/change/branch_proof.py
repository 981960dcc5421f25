"""`cl prove --base REF`: the same judge, for a checkout that has no change and no contract."""

from collections.abc import Callable
from shlex import quote

from changeloop.change import checkouts, describe, multirepo
from changeloop.change.answers import ChangeStatus, Step
from changeloop.change.evaluation import Evaluation, evaluate
from changeloop.change.multirepo import Member, RepoPosition
from changeloop.change.position import Position
from changeloop.change.record import LEAD, Change
from changeloop.contract import kinds, validation
from changeloop.contract.config import config_in, sandboxes_folder
from changeloop.contract.contract import NO_CONTRACT
from changeloop.contract.schema import Config
from changeloop.errors import Error, Invalid, Refusal, did_you_mean, listing
from changeloop.git import refs
from changeloop.git.refs import Commit
from changeloop.proof.comparisons import added_tests
from changeloop.proof.findings import Finding
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import diff_between
from changeloop.sandbox.secrets import redactor_for
from changeloop.store.project import Project

# Nothing lands from here, and nobody can waive anything, so these are for the reader alone.
_ONLY_SHOWN = ("check-edited", "spec-edited", "spec-relinked", "archive-edited")
_RETIRABLE = ("test-removed", "test-skipped", "test-weakened", "test-emptied")


def prove(scheduler: Scheduler, ref: str, propose: Callable[[Project, str], Config]) -> ChangeStatus:
    """`propose` gives the config that `init` would write for a tree."""
    project = scheduler.project
    position = _position(project, ref, propose)

    def judge() -> tuple[Evaluation, dict[str, str]]:
        evaluation = evaluate(scheduler, position)
        for name in set(scheduler.only).difference(known := evaluation.subject.config.checks):
            raise Invalid("unknown-check", f"There is no check `{name}`.", did_you_mean(name, known))
        added = added_tests.on_base(scheduler, evaluation.subject, evaluation.proof.checks)
        findings = [_without_a_change(found, ref) for found in evaluation.proof.findings]
        findings += added_tests.findings_of(added or {})
        is_pending = evaluation.proof.awaits_comparison or added is None
        return evaluation._replace(
            proof=evaluation.proof._replace(findings=findings, awaits_comparison=is_pending)
        ), added or {}

    evaluation, added = scheduler.settle(judge)
    status = describe.redacted(describe.describe(scheduler, evaluation), redactor_for(project, position.policy))
    name = refs.current_branch(project.git_here) or "HEAD"
    status = status._replace(change=name, added_tests=added, approval=None, next=None)
    passed = {check.name for check in evaluation.proof.checks if check.status == "pass"}
    if passed.issuperset(scheduler.only) if scheduler.only else evaluation.state == "proven":
        return status
    step = Step("agent", "Fix what is named above, then prove again.", f"cl prove --base {quote(ref)}")
    return status._replace(next=step, error=Error("not-proven", f"{name} is not proven.", step.why))


def _position(project: Project, ref: str, propose: Callable[[Project, str], Config]) -> Position:
    path, head = project.here, refs.commit_at(project.git_here, "HEAD")
    if not path or not head:
        raise Refusal("no-checkout", "There is no commit checked out here.", "Run this in a checkout of your branch.")
    target, base = _ends(project, ref, head)
    policy = _policy(project, ref, target, propose)
    tree, left_out = checkouts.snapshot_of(project, path, policy, base.tree)
    sandbox = checkouts.as_sandbox(path)
    repo = RepoPosition(Member(LEAD, project, sandbox, ref), head, target, base, tree, left_out)
    base = base._replace(tree=multirepo.with_linked_targets(project, policy, base.tree))
    tree = multirepo.with_linked_targets(project, policy, tree)
    change = Change(sandbox.change, ref, "", "", "open", str(path), "")
    diff = diff_between(project, base.tree, tree)
    return Position(change, sandbox, head, target, base, tree, [repo], diff, policy, NO_CONTRACT, policy_moved=False)


def _ends(project: Project, ref: str, head: Commit) -> tuple[Commit, Commit]:
    """The commit that the ref names, and the merge base."""
    git = project.git_here
    target = refs.tip(git, refs.branch_ref(ref)) or refs.commit_at(git, ref)
    if target and (base := refs.merge_base(git, head.id, target.id)):
        return target, base
    remotes = git.run("remote").split()
    remote = next((name for name in remotes if ref.startswith(f"{name}/")), next(iter(remotes), "origin"))
    branch, is_shallow = ref.removeprefix(f"{remote}/"), git.run("rev-parse", "--is-shallow-repository") == "true"
    fetch = (
        f"git fetch {'--unshallow ' * is_shallow}{quote(remote)} {quote(f'+{branch}:refs/remotes/{remote}/{branch}')}"
    )
    if target and not is_shallow:
        raise Refusal("no-base", f"HEAD and {ref} have no commit in common.", "Name the branch that this one began on.")
    message = f"This clone is too shallow to show where HEAD left {ref}." if target else f"There is no `{ref}` here."
    fix = f"Run `{{command}}`, and give `--base {remote}/{branch}`."
    if not target and refs.commit_at(git, f"{remote}/{branch}"):
        raise Invalid("unknown-ref", message, f"Give `--base {remote}/{branch}`.")
    if not remotes:
        raise Invalid("unknown-ref", message, "`git branch` lists the branches that there are.")
    raise Refusal("no-base", message, fix, command=fetch)


def _policy(project: Project, ref: str, target: Commit, propose: Callable[[Project, str], Config]) -> Config:
    if committed := config_in(project, target.tree):
        is_branch = refs.tip(project.git, refs.branch_ref(ref))
        return committed._replace(read_from=ref if is_branch else "")
    assert project.here
    if (project.here / kinds.CONFIG_FILE).is_file():
        project.progress.tell(f"{ref} has no {kinds.CONFIG_FILE}, so this is judged by the checkout's own.")
        config = validation.read_config((project.here / kinds.CONFIG_FILE).read_bytes())
    else:
        config = propose(project, target.tree)
        written = f"what `cl init` would write ({listing(config.checks)})"
        project.progress.tell(f"{ref} has no {kinds.CONFIG_FILE}, so this is judged by {written}.")
    project.progress.tell(f"The checks run in worktrees under {sandboxes_folder(project, config)}.")
    return config._replace(receipts=str(project.state / "receipts"))  # the checkout gets no new folder


def _without_a_change(finding: Finding, ref: str) -> Finding:
    if finding.code in _ONLY_SHOWN:
        return finding._replace(blocking=False, fix="Read this edit.", for_person="")
    if finding.code in _RETIRABLE:
        return finding._replace(
            fix="Bring it back. If this is meant, say so to whoever reviews it, or in a change's `retires`."
        )
    if finding.code == "no-work":
        return finding._replace(message=f"The checkout does not differ from {ref}.", fix="Run this on your own branch.")
    return finding
