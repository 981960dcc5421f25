"""`cl change sync`: commit the snapshot, merge the target in, and carry the deltas to the new base.

It moves the change's branch and sandbox just as Land moves the target, under a journal of its own.
"""

import re

from changeloop.change import decisions, opening, proving, register, steps
from changeloop.change.position import Position, identity_of
from changeloop.change.register import Change
from changeloop.contract import kinds
from changeloop.contract.contract import contract_in
from changeloop.contract.reading import scenario_edits, specs_for
from changeloop.errors import Problem, Refusal, listing
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.land import candidate, publish
from changeloop.land.index_lock import IndexLock
from changeloop.openspec.rebase import rebase
from changeloop.proof.subject import diff_between
from changeloop.store import ledger
from changeloop.store.journal import Journal, Plan
from changeloop.store.project import Project
from changeloop.store.records import Json

_MARKER = re.compile(rb"^(<{7}|>{7})( |\r?$)", re.MULTILINE)


def sync(project: Project, change_id: str | None) -> Json:
    name = register.load_open(project, change_id).id
    with project.lock(f"change-{name}", f"another command on {name}"):
        project.distrust_memos()
        journal = Journal.of_sync(project, name)
        opened = journal.read()
        if opened and publish.resume(project, journal, *opened):
            _record(project, opened[0])
        else:
            _sync(project, proving.workable(project, name))
    change = register.load(project, name)
    described = opening.answer_when_ready(project, change)
    if change.conflict:
        message = f"{name} conflicts with {change.target} in {listing(change.conflict['files'], 20)}."
        fix = f"Resolve the conflicts in the sandbox, then run `cl change sync {name}` again."
        raise Refusal("conflict", message, fix, [Problem(*row) for row in change.conflict["problems"]]).showing(
            described
        )
    return described


def _sync(project: Project, position: Position) -> None:
    change = position.change
    _refuse_markers(project, position)
    if position.base == position.target and not change.conflict:
        project.tell(f"{change.id} is up to date with {change.target}.")
        return
    refs.identity(project.git)
    publish.checkout_of(project, position.sandbox.ref)
    position = position._replace(head=_commit_snapshot(project, position))
    if change.conflict:
        register.update(project, change.id, lambda now: now._replace(conflict=None))
        ledger.append(project, "sync", change.id, concluded=True)
    if position.base != position.target:
        _merge_target(project, position)


def _refuse_markers(project: Project, position: Position) -> None:
    files = position.change.conflict["files"] if position.change.conflict else []
    contents = trees.read(project.git, trees.listing(project.git, position.tree, files)) if files else {}
    problems = [
        Problem(path, content[: found.start()].count(b"\n") + 1, "A conflict marker is still here.", "")
        for path, content in contents.items()
        if (found := _MARKER.search(content))
    ]
    if problems:
        name = position.change.id
        step = steps.conclude_sync(name)
        message = f"There are still conflicts in {listing((problem.file for problem in problems), 20)}."
        raise Refusal("conflict", message, f"Resolve them, then run `cl change sync {name}` again.", problems).showing(
            {"next": step}
        )


def _commit_snapshot(project: Project, position: Position) -> Commit:
    """Commit the files as they are. A resolution replaces the merge that holds the markers."""
    git, head, change = project.git, position.head, position.change
    commit = head.id
    if head.tree != position.tree:
        if change.conflict and change.conflict["commit"] == head.id:
            commit = refs.commit(
                git, position.tree, git.run("rev-parse", f"{head.id}^@").split(), _merge_message(change)
            )
        else:
            commit = refs.commit(git, position.tree, [head.id], f"Save the work on {change.id}\n")
    lock = IndexLock(position.sandbox.path)
    lock.take()
    try:
        with lock.editing() as indexed:
            indexed.run("read-tree", "--reset", position.tree)
        project.set_own_ref(position.sandbox.ref, commit, head.id)
    finally:
        lock.release()
    return Commit(commit, position.tree)


def _merge_target(project: Project, position: Position) -> None:
    git, change, target = project.git, position.change, position.target
    folder = kinds.contract_folder(change.id)
    tree, conflicts = candidate.merged_code(project, position, target.tree)
    files = trees.read_folder(git, tree, folder)
    base_specs, target_specs = (specs_for(git, version.tree, files) for version in (position.base, target))
    rebased = rebase(change.id, files, base_specs, target_specs, edits=scenario_edits(position.contract.declared))
    same_contract = trees.ids_at(git, tree, [folder]).get(folder) == position.contract.tree
    tree = trees.edited(git, tree, {f"{folder}/{path}": content for path, content in rebased.files.items()})
    commit = refs.commit(git, tree, [position.head.id, target.id], _merge_message(change))
    facts: Json = {"conflict": None, "carry": None}
    if problems := [*(Problem(path, None, "Both sides changed it.", "") for path in conflicts), *rebased.conflicts]:
        facts["conflict"] = {
            "commit": commit,
            "files": list(dict.fromkeys(p.file for p in problems)),
            "problems": problems,
        }
    elif same_contract:
        contract = contract_in(project, change.id, tree, target.tree)
        identity = identity_of(change, diff_between(project, target.tree, tree), contract)
        facts["carry"] = {
            "identity": [position.identity, identity],
            "contract": [position.contract.digest, contract.digest],
        }
    plan = publish.plan_for(project, position.sandbox.ref, position.head.id, commit, [change.id], facts)
    publish.publish(project, Journal.of_sync(project, change.id), plan)
    _record(project, plan)


def _record(project: Project, plan: Plan) -> None:
    [name] = plan.changes
    change = register.update(project, name, lambda now: now._replace(conflict=plan.sequel["conflict"]))
    if plan.sequel["carry"] and change.decisions:
        decisions.record(project, change, "carry", None, **plan.sequel["carry"])
    ledger.append(project, "sync", name, commit=plan.new, conflict=bool(change.conflict))
    Journal.of_sync(project, name).close()


def _merge_message(change: Change) -> str:
    return f"Merge {change.target} into {change.id}\n"
