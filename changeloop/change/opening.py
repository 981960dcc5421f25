"""`cl change new`: a branch, a sandbox and a contract, or nothing at all."""

import os
import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from changeloop.change import adoption, answer, overlap, register, strands
from changeloop.change.assessment import assess
from changeloop.change.branches import current_target
from changeloop.change.position import position_of
from changeloop.change.register import Change
from changeloop.change.strands import Member, base_of
from changeloop.contract import kinds, scaffold
from changeloop.contract.config import config_of_target, sandboxes_folder
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs, trees, worktrees
from changeloop.git.refs import Commit
from changeloop.proof.bench import Bench
from changeloop.sandbox import checkout, setup, snapshot
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import files, ledger, records, work
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.redaction import redact
from changeloop.store.trash import Trash

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def new(
    project: Project,
    change_id: str,
    why: str,
    *,
    capabilities: Sequence[str] = (),
    target: str | None = None,
    source: str | None = None,
) -> Json:
    _refuse_bad_names(change_id, capabilities)
    target, tip = current_target(project, target)
    config = config_of_target(project, target, tip.tree)
    why = redact(why, config.redact)
    start = _start(project, source, tip)
    refs.identity(project.git)
    sandbox = Sandbox(change_id, sandboxes_folder(project, config) / change_id)
    relative = os.path.relpath(sandbox.path, project.home)
    change = Change(
        change_id,
        target,
        why,
        records.now(),
        "opening",
        str(sandbox.path),
        relative,
        linked=strands.links_of(project, config),
    )
    with register.turn(project, change_id):
        _refuse_taken(project, sandbox, tip, source)
        _, *linked = members = strands.members_of(project, change)
        starts = [start, *map(_start_of_linked, linked)]
        strands.grafted(members, (commit.tree for commit in starts))  # refuses repositories that do not fit together
        existed = refs.tip(project.git, sandbox.ref)
        register.save(project, change)
        try:
            for member, commit in zip(members, starts, strict=True):
                build(member, commit.id, commit.tree)
            change = change._replace(adopted=adoption.bring_in(project, change_id, sandbox, start.tree))
            known_tree = _write_contract(project, change, sandbox, config, start.tree, capabilities)
        except BaseException:
            for member in members:
                _take_down(member.project, member.sandbox, keep_branch=bool(existed and not member.name))
            register.forget(project, change_id)
            raise
        ledger.append(project, "new", change_id, target=target, why=why)
        change = register.save(project, change._replace(phase="open"))
    return answer_when_ready(project, change, known_tree)


def build(member: Member, commit: str, tree: str) -> None:
    """Put the change's branch at a commit, and a tree's files into its sandbox."""
    project, sandbox = member.project, member.sandbox
    if member.name:
        files.ignore_everything_in(sandbox.path.parent)
    project.set_own_ref(sandbox.ref, commit)
    checkout.register(project, sandbox.path, sandbox.branch)
    checkout.fill(sandbox.path, tree)
    snapshot.seed(project, sandbox, tree)


def clear_half_made(project: Project, sandbox: Sandbox) -> None:
    """After a kill. Someone may have begun to work there since, so its files go to the trash."""
    if sandbox.path.exists():
        trash = Trash(project, sandbox.change)
        trash.take(sandbox.path, sandbox.change)
        project.tell(f"What was left of the sandbox was moved to {trash.folder}.")
    checkout.unregister(project, sandbox.path)


def answer_when_ready(project: Project, change: Change, known_tree: str | None = None) -> Json:
    """Run the setup, and answer. If that fails, the answer still says where the sandbox is."""
    started = time.time_ns()
    position = position_of(project, change, known_tree)
    failure = None
    try:
        for strand in position.strands:
            worktrees.update_submodules(strand.member.sandbox.path)
        if setup.is_due(project, position.sandbox, position.policy, position.tree):
            setup.prepare(project, position.sandbox, position.policy, position.tree)
            position = position_of(project, change)
    except Refusal as refusal:
        failure = refusal
        if refusal.code == "git":
            failure.fix = (
                "The sandbox is kept. Mend the cause, then run `git submodule update --init --recursive` in it."
            )
    overlap.note(project, position, started)
    bench = Bench(project)
    described = answer.describe(bench, assess(bench, position))
    if failure:
        raise failure.showing(described)
    return described


def _write_contract(
    project: Project, change: Change, sandbox: Sandbox, config: "Config", tree: str, capabilities: Sequence[str]
) -> str | None:
    """Gives the sandbox's tree if that is plain to see. To take a snapshot, git would read every new file again."""
    folder = kinds.contract_folder(change.id)
    existing = files.contents_of(sandbox.path / folder)
    has_spec = {name: (sandbox.path / kinds.SPECS / name / "spec.md").exists() for name in capabilities}
    missing = scaffold.missing_files(change.id, change.why, config, existing, has_spec)
    for name, content in missing.items():
        files.write_atomically(sandbox.path / folder / name, content)
    if existing:
        project.tell(f"Adopted {folder}.")
        return None
    written = {f"{folder}/{name}": content for name, content in missing.items()}
    is_unignored = sandbox.git.attempt("check-ignore", "--no-index", *written).code == 1
    if not is_unignored or any(b"\r" in content for content in written.values()):  # git may convert line ends
        return None
    scaffolded = trees.edited(project.git, tree, written)
    project.pin(snapshot.pin_name(sandbox), scaffolded)
    return scaffolded


def _take_down(project: Project, sandbox: Sandbox, *, keep_branch: bool) -> None:
    files.delete(sandbox.path)
    checkout.unregister(project, sandbox.path)
    files.delete(work.folder(project, sandbox.change))
    for ref in (f"refs/changeloop/{snapshot.pin_name(sandbox)}", *([] if keep_branch else [sandbox.ref])):
        project.git.attempt("update-ref", "-d", ref)


def _refuse_bad_names(change_id: str, capabilities: Sequence[str]) -> None:
    if not register.is_id(change_id):
        tidy = "-".join(re.findall(r"[a-z0-9]+", change_id.lower()))[: register.LONGEST_ID]
        example = tidy if register.is_id(tidy) else "trim-names"
        fix = f"Use up to {register.LONGEST_ID} lower-case letters, digits and hyphens (not `archive`): `{example}`."
        raise Invalid("bad-id", f"`{change_id[:200]}` cannot be the id of a change.", fix)
    for name in capabilities:
        if not re.fullmatch(r"\w[\w.-]{0,99}(/\w[\w.-]{0,99})*", name):
            raise Invalid(
                "bad-capability",
                f"`{name}` cannot be the name of a capability.",
                "Use a folder name such as `user-names`.",
            )


def _start(project: Project, source: str | None, tip: Commit) -> Commit:
    if source is None:
        return tip
    start = refs.tip(project.git, refs.branch_ref(source)) or refs.commit_at(project.git_here, source)
    if not start:
        raise Invalid(
            "unknown-ref", f"`{source}` is not a branch or a commit.", "Give `--from` one that `git log` knows."
        )
    base_of(project, start, tip)
    return start


def _start_of_linked(member: Member) -> Commit:
    if refs.tip(member.project.git, member.sandbox.ref):
        message = f"There is a branch {member.sandbox.branch} in {member.project.home} already."
        raise Invalid("id-taken", message, "Choose another id.")
    return strands.tip_of(member.project, member.branch)


def _clear_remains(project: Project, known: Change) -> None:
    """Of a `change new` that was killed."""
    for member in strands.members_of(project, known):
        clear_half_made(member.project, member.sandbox)
        if left := refs.tip(member.project.git, member.sandbox.ref):
            member.project.pin(f"kept/{known.id}", left.id)
        if member.name:
            member.project.drop_own_refs(member.sandbox.ref)


def _refuse_taken(project: Project, sandbox: Sandbox, tip: Commit, source: str | None) -> None:
    change_id = sandbox.change
    known = register.find(project, change_id)
    if known and known.phase == "opening" and not known.ending:
        _clear_remains(project, known)
        return
    another = "Ids are not reused: choose another."
    if known:
        way = "change restore" if known.phase == "abandoned" else "status"
        raise Invalid(
            "id-taken", f"There is a change {change_id} already.", f"{another} Or see `cl {way} {change_id}`."
        )
    if any(
        change_id in (name, name[11:])
        for name in trees.children(project.git, tip.tree, kinds.ARCHIVE)
        if name[:4].isdecimal()
    ):
        raise Invalid("id-taken", f"The archive has a change {change_id} already.", another)
    if source not in (sandbox.branch, sandbox.ref):
        if refs.tip(project.git, sandbox.ref):
            raise Invalid(
                "id-taken",
                f"There is a branch {sandbox.branch} already.",
                f"Choose another id, or add `--from {sandbox.branch}`.",
            )
    elif any(worktree.branch == sandbox.ref for worktree in checkout.listed(project)):
        raise Refusal("branch-in-use", f"{sandbox.branch} is checked out elsewhere.", "Switch away from it there.")
    if os.path.lexists(sandbox.path):
        raise Invalid("id-taken", f"{sandbox.path} exists already.", "Move it away, or choose another id.")
