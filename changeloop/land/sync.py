"""`cl change sync`: commit the snapshot, merge the target in, and carry the deltas to the new base.

It moves the change's branch and sandbox just as Land moves the target, under a journal of its own.
"""

import re

from changeloop.change import decisions, opening, proving, register, steps, strands
from changeloop.change.position import Position, identity_of
from changeloop.change.register import Change
from changeloop.change.strands import Strand
from changeloop.contract import kinds
from changeloop.contract.contract import contract_in
from changeloop.contract.reading import scenario_edits, specs_for
from changeloop.errors import Problem, Refusal, listing
from changeloop.git import refs, trees
from changeloop.land import candidate, publish
from changeloop.land.index_lock import IndexLock
from changeloop.openspec.rebase import rebase
from changeloop.proof.subject import diff_between
from changeloop.sandbox import removal
from changeloop.store import ledger
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.trash import Trash

_MARKER = re.compile(rb"^(<{7}|>{7})( |\r?$)", re.MULTILINE)


def sync(project: Project, change_id: str | None) -> Json:
    name = register.load_open(project, change_id).id
    with register.turn(project, name):
        project.distrust_memos()
        was_cut_short = _finish_journals(project, register.load(project, name))
        position = proving.workable(project, name)
        if not (was_cut_short and position.change.conflict):
            _sync(project, position)
    change = register.load(project, name)
    described = opening.answer_when_ready(project, change)
    if change.conflict:
        message = f"{name} conflicts with {change.target} in {listing(change.conflict['files'], 20)}."
        fix = f"Resolve the conflicts that are marked in those files, then run `cl change sync {name}` again."
        raise Refusal("conflict", message, fix, [Problem(*row) for row in change.conflict["problems"]]).showing(
            described
        )
    return described


def _finish_journals(project: Project, change: Change) -> bool:
    journals = {
        member.project: Journal.of_sync(member.project, change.id) for member in strands.members_of(project, change)
    }
    opened = {owner: found for owner, journal in journals.items() if (found := journal.read())}
    for owner, (plan, step) in opened.items():
        publish.resume(owner, journals[owner], plan, step)
        journals[owner].close()
    return bool(opened)


def _sync(project: Project, position: Position) -> None:
    change = position.change
    _refuse_markers(project, position)
    if not position.is_behind and not change.conflict:
        project.tell(f"{change.id} is up to date with {change.target}.")
        return
    for strand in position.strands:
        refs.identity(strand.member.project.git)
        publish.checkout_of(strand.member.project, strand.member.sandbox.ref)
    heads = [_commit_snapshot(strand, change) for strand in position.strands]
    if change.conflict:
        register.update(project, change.id, lambda now: now._replace(conflict=None))
        ledger.append(project, "sync", change.id, concluded=True)
    if position.is_behind:
        _merge_target(project, position, heads)


def _refuse_markers(project: Project, position: Position) -> None:
    name, files = position.change.id, position.change.conflict["files"] if position.change.conflict else []
    contents = trees.read(project.git, trees.listing(project.git, position.tree, files)) if files else {}
    problems = [
        Problem(path, content[: found.start()].count(b"\n") + 1, "A conflict marker is still here.", "")
        for path, content in contents.items()
        if (found := _MARKER.search(content))
    ]
    if problems:
        message = f"There are still conflicts in {listing((problem.file for problem in problems), 20)}."
        refusal = Refusal("conflict", message, f"Resolve them, then run `cl change sync {name}` again.", problems)
        raise refusal.showing({"next": steps.conclude_sync(name)})


def _commit_snapshot(strand: Strand, change: Change) -> str:
    """Commit the files as they are. A resolution replaces the merge that holds the markers."""
    project, sandbox, head = strand.member.project, strand.member.sandbox, strand.head
    commit = head.id
    if head.tree != strand.tree:
        if change.conflict and head.id in change.conflict["commits"]:
            parents, message = project.git.run("rev-parse", f"{head.id}^@").split(), _merge_message(strand)
        else:
            parents, message = [head.id], f"Save the work on {change.id}\n"
        commit = refs.commit(project.git, strand.tree, parents, message)
    trash = Trash(project, change.id)
    removal.keep_staged(sandbox, strand.tree, trash)
    if trash.used:
        project.tell(f"Staged versions of files that were edited again are in {trash.folder}.")
    lock = IndexLock(sandbox.path)
    lock.take()
    try:
        with lock.editing() as indexed:
            indexed.run("read-tree", "--reset", strand.tree)
        project.set_own_ref(sandbox.ref, commit, head.id)
    finally:
        lock.release()
    return commit


def _merge_target(project: Project, position: Position, heads: list[str]) -> None:
    """The conflict or the carried acceptance is recorded first: neither does harm if the files never follow."""
    name = position.change.id
    tree, problems = _merged(project, position)
    plans = []
    for strand, head, part in zip(position.strands, heads, strands.parts_of(position.strands, tree), strict=True):
        if strand.base != strand.target:
            owner, sandbox = strand.member.project, strand.member.sandbox
            commit = refs.commit(owner.git, part, [head, strand.target.id], _merge_message(strand))
            publish.refuse_overlap(sandbox.path, head, commit)
            plans.append((owner, publish.plan_for(owner, sandbox.ref, head, commit, [name], {})))
    if problems:
        files = list(dict.fromkeys(problem.file for problem in problems))
        conflict = {"commits": [plan.new for _, plan in plans], "files": files, "problems": problems}
        register.update(project, name, lambda now: now._replace(conflict=conflict))
    elif position.change.decisions:
        _carry_decisions(project, position, tree)
    for owner, plan in plans:
        publish.publish(owner, Journal.of_sync(owner, name), plan)
        Journal.of_sync(owner, name).close()
    ledger.append(project, "sync", name, onto=position.target.id, conflict=bool(problems))


def _merged(project: Project, position: Position) -> tuple[str, list[Problem]]:
    git, folder = project.git, kinds.contract_folder(position.change.id)
    tree, conflicts = candidate.merged_code(project, position, position.target.tree)
    files = trees.read_folder(git, tree, folder)
    base_specs, target_specs = (specs_for(git, commit.tree, files) for commit in (position.base, position.target))
    rebased = rebase(
        position.change.id, files, base_specs, target_specs, edits=scenario_edits(position.contract.declared)
    )
    tree = trees.edited(git, tree, {f"{folder}/{path}": content for path, content in rebased.files.items()})
    return tree, [*(Problem(path, None, "Both sides changed it.", "") for path in conflicts), *rebased.conflicts]


def _carry_decisions(project: Project, position: Position, tree: str) -> None:
    """Unless the target has edited the contract, which nobody has decided on then."""
    change, target, folder = position.change, position.target, kinds.contract_folder(position.change.id)
    if trees.ids_at(project.git, position.base.tree, [folder]) == trees.ids_at(project.git, target.tree, [folder]):
        contract = contract_in(project, change.id, tree, target.tree)
        identity = identity_of(change, diff_between(project, target.tree, tree), contract)
        carried = {"identity": [position.identity, identity], "contract": [position.contract.digest, contract.digest]}
        decisions.record(project, change, "carry", None, **carried)


def _merge_message(strand: Strand) -> str:
    return f"Merge {strand.member.branch} into {strand.member.sandbox.change}\n"
