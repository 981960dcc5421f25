"""`cl change new`: a branch, a sandbox and a contract, or nothing at all."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from changeloop.change import adoption, advice, checkouts, multirepo, overlap, registry
from changeloop.change.answers import ChangeStatus
from changeloop.change.describe import describe
from changeloop.change.evaluation import evaluate
from changeloop.change.multirepo import Member
from changeloop.change.position import position_of
from changeloop.change.record import Change
from changeloop.change.starting import Request, Start, start_of
from changeloop.contract import kinds, scaffold
from changeloop.contract.config import sandboxes_folder
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs, trees, worktrees
from changeloop.git.refs import Commit
from changeloop.proof.scheduler import Scheduler
from changeloop.sandbox import checkout, copies, setup, snapshot, withheld
from changeloop.sandbox.secrets import redactor_for
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import files, ledger, records, work
from changeloop.store.project import Project
from changeloop.store.trash import Trash


def new(project: Project, request: Request) -> ChangeStatus:
    change, known_tree = open_change(project, request, start_of(project, request))
    checkout = checkouts.with_branch(project, request.source) if request.source else project.here
    if checkout and not registry.at(project, checkout):
        command = f"cl change new {change.id} --take" + (f" --from {quote(request.source)}" if request.source else "")
        for note in advice.on_uncommitted_work(change.id, checkout, command):
            project.progress.tell(note)
    return welcome(project, change, known_tree)


def welcome(project: Project, change: Change, known_tree: str | None = None) -> ChangeStatus:
    """The first answer about a change. The setup may be what installs the hooks, so it goes first."""
    for note in advice.on_upstream(project, change.target):
        project.progress.tell(note)
    answer = answer_when_ready(project, change, known_tree)
    for note in () if change.borrowed else advice.on_missing_hooks(copies.source_of(project), Path(change.place)):
        project.progress.tell(note)
    return answer


def open_change(project: Project, request: Request, start: Start) -> tuple[Change, str | None]:
    """With the sandbox's tree, where that is known without a snapshot."""
    _refuse_bad_names(request.id, request.capabilities)
    request = request._replace(why=redactor_for(project, start.config)(request.why))
    refs.identity(project.git)
    sandbox = Sandbox(request.id, sandboxes_folder(project, start.config) / request.id)
    places = str(sandbox.path), os.path.relpath(sandbox.path, project.home)
    change = Change(request.id, start.target, request.why, records.now(), "opening", *places)
    change = change._replace(
        linked=multirepo.links_of(project, start.config), stacked=start.stacked, borrowed=start.borrowed
    )
    known_tree = None
    with registry.turn(project, change.id):
        _refuse_taken(project, sandbox, start.tip, request.source)
        if start.borrowed:
            _move_in(project, request, Path(start.borrowed.path), start)
        else:
            change, known_tree = _make(project, change, request, start.config, start.head)
        ledger.append(project, "new", change.id, target=start.target, why=request.why)
        return registry.save(project, change._replace(phase="open")), known_tree


def _make(
    project: Project, change: Change, request: Request, config: Config, start: Commit
) -> tuple[Change, str | None]:
    lead, *linked = members = multirepo.members_of(project, change)
    starts = [start, *map(_start_of_linked, linked)]
    multirepo.grafted(members, (commit.tree for commit in starts))  # refuses repositories that do not fit together
    existed = refs.tip(project.git, lead.sandbox.ref)
    registry.save(project, change)
    try:
        for member, commit in zip(members, starts, strict=True):
            build(member, commit.id, commit.tree)
        change = change._replace(adopted=adoption.bring_in(project, change.id, lead.sandbox, start.tree))
        written = _write_contract(project, request, lead.sandbox.path, config)
        return change, _tree_with(project, lead.sandbox, start.tree, written)
    except BaseException:
        for member in members:
            _take_down(member.project, member.sandbox, keep_branch=bool(existed and not member.name))
        registry.forget(project, change.id)
        raise


def _move_in(project: Project, request: Request, worktree: Path, start: Start) -> None:
    """Nothing is recorded until the contract is written, so that a kill leaves nothing to clear away."""
    adoption.refuse_linked_folder(worktree)
    copied = copies.contents(worktree, copies.digests(project, start.config))
    withheld.add_contents(project, request.id, copied, trees.hash_name(start.tip.tree))
    _write_contract(project, request, worktree, start.config)


def build(member: Member, commit: str, tree: str) -> None:
    """Put the change's branch at a commit, and a tree's files into its sandbox."""
    project, sandbox = member.project, member.sandbox
    if member.name:
        files.ignore_everything_in(sandbox.path.parent)
    project.refs.set(sandbox.ref, commit)
    checkout.register(project, sandbox.path, sandbox.branch)
    checkout.fill(sandbox.path, tree)
    snapshot.seed(project, sandbox, tree)


def clear_half_made(project: Project, sandbox: Sandbox) -> None:
    """Clear what a killed command left. Someone may have begun to work there since, so its files go to the trash."""
    if sandbox.path.exists():
        trash = Trash(project, sandbox.change)
        trash.take(sandbox.path, sandbox.change)
        project.progress.tell(f"What was left of the sandbox was moved to {trash.folder}.")
    checkout.unregister(project, sandbox.path)


def answer_when_ready(project: Project, change: Change, known_tree: str | None = None) -> ChangeStatus:
    """Run the setup, and answer. If that fails, the answer still says where the sandbox is."""
    started = time.time_ns()
    position = position_of(project, change, known_tree)
    failure = None
    try:
        for repo in position.repos:
            worktrees.update_submodules(repo.member.sandbox.path)
        if setup.is_due(project, position.sandbox, position.policy, position.tree):
            setup.prepare(project, position.sandbox, position.policy, position.tree)
            position = position_of(project, change)
    except Refusal as refusal:
        failure = refusal
        if refusal.code == "git":
            command = "git submodule update --init --recursive"
            failure.fix = f"The sandbox is kept. Fix the cause, then run `{command}` in it."
    overlap.note(project, position, started)
    scheduler = Scheduler(project)
    described = describe(scheduler, evaluate(scheduler, position))
    if failure:
        raise failure.showing(described)
    return described


def _write_contract(project: Project, request: Request, sandbox: Path, config: Config) -> dict[str, bytes]:
    """Gives its files, if they are all new."""
    folder = kinds.contract_folder(request.id)
    existing = files.contents_of(sandbox / folder)
    has_spec = {name: (sandbox / kinds.SPECS / name / "spec.md").exists() for name in request.capabilities}
    missing = scaffold.missing_files(request.id, request.why, config, existing, has_spec)
    if request.kept and "claims.yaml" in missing:
        missing["claims.yaml"] = scaffold.kept_claims(config)
    for name, content in missing.items():
        files.write_atomically(sandbox / folder / name, content)
    if existing:
        project.progress.tell(f"Adopted {folder}.")
    return {} if existing else {f"{folder}/{name}": content for name, content in missing.items()}


def _tree_with(project: Project, sandbox: Sandbox, tree: str, written: dict[str, bytes]) -> str | None:
    """The sandbox's tree, if that is plain to see. To take a snapshot, git would read every new file again."""
    if not written:
        return None
    is_unignored = sandbox.git.attempt("check-ignore", "--no-index", *written).code == 1
    if not is_unignored or any(b"\r" in content for content in written.values()):  # git may convert line ends
        return None
    scaffolded = trees.edited(project.git, tree, written)
    project.refs.pin(snapshot.pin_name(sandbox), scaffolded)
    return scaffolded


def _take_down(project: Project, sandbox: Sandbox, *, keep_branch: bool) -> None:
    files.delete(sandbox.path)
    checkout.unregister(project, sandbox.path)
    files.delete(work.folder(project, sandbox.change))
    project.git.attempt("update-ref", "-d", f"refs/changeloop/{snapshot.pin_name(sandbox)}")
    if not keep_branch:
        project.git.attempt("update-ref", "-d", sandbox.ref)


def _refuse_bad_names(change_id: str, capabilities: Sequence[str]) -> None:
    if not registry.is_id(change_id):
        tidy = "-".join(re.findall(r"[a-z0-9]+", change_id.lower()))[: registry.LONGEST_ID]
        example = tidy if registry.is_id(tidy) else "trim-names"
        fix = f"Use up to {registry.LONGEST_ID} lower-case letters, digits and hyphens (not `archive`): `{example}`."
        raise Invalid("bad-id", f"`{change_id[:200]}` cannot be the id of a change.", fix)
    for name in capabilities:
        if not re.fullmatch(r"\w[\w.-]{0,99}(/\w[\w.-]{0,99})*", name):
            fix = "Use a folder name such as `user-names`."
            raise Invalid("bad-capability", f"`{name}` cannot be the name of a capability.", fix)


def _start_of_linked(member: Member) -> Commit:
    if refs.tip(member.project.git, member.sandbox.ref):
        message = f"There is a branch {member.sandbox.branch} in {member.project.home} already."
        raise Invalid("id-taken", message, "Choose another id.")
    return multirepo.tip_of(member.project, member.branch)


def _clear_remains(project: Project, known: Change) -> None:
    """Clear what a killed `change new` left behind."""
    for member in multirepo.members_of(project, known):
        clear_half_made(member.project, member.sandbox)
        if left := refs.tip(member.project.git, member.sandbox.ref):
            member.project.refs.pin(f"kept/{known.id}", left.id)
        if member.name:
            member.project.refs.drop(member.sandbox.ref)


def _refuse_taken(project: Project, sandbox: Sandbox, tip: Commit, source: str | None) -> None:
    change_id = sandbox.change
    known = registry.find(project, change_id)
    if known and known.phase == "opening" and not known.ending:
        _clear_remains(project, known)
        return
    another = "Ids are not reused: choose another."
    if known:
        way = "change restore" if known.phase == "abandoned" else "status"
        message, command = f"There is a change {change_id} already.", f"cl {way} {change_id}"
        raise Invalid("id-taken", message, another + " Or see `{command}`.", command=command)
    archived = trees.children(project.git, tip.tree, kinds.ARCHIVE)
    if any(kinds.is_archive_of(change_id, name) for name in archived if name[:4].isdecimal()):
        raise Invalid("id-taken", f"The archive has a change {change_id} already.", another)
    if source not in (sandbox.branch, sandbox.ref):
        if refs.tip(project.git, sandbox.ref):
            fix = f"Choose another id, or add `--from {sandbox.branch}`."
            raise Invalid("id-taken", f"There is a branch {sandbox.branch} already.", fix)
    elif any(worktree.branch == sandbox.ref for worktree in checkout.listed(project)):
        raise Refusal("branch-in-use", f"{sandbox.branch} is checked out elsewhere.", "Switch away from it there.")
    if os.path.lexists(sandbox.path):
        raise Invalid("id-taken", f"{sandbox.path} exists already.", "Move it away, or choose another id.")
