"""`cl change sync`: commit the snapshot, merge the target in, and carry the deltas to the new base.

It moves the change's branch and sandbox just as Land moves the target, under a journal of its own.
"""

from collections.abc import Mapping, Sequence

from changeloop.change import candidate, closing, decisions, multirepo, opening, proving, registry, stacks, steps
from changeloop.change.answers import ChangeStatus
from changeloop.change.multirepo import RepoPosition
from changeloop.change.position import Position, identity_of, position_of
from changeloop.change.record import Change, Footing, SyncConflict
from changeloop.contract import kinds
from changeloop.contract.loading import contract_in
from changeloop.contract.reading import scenario_edits, specs_for
from changeloop.errors import Invalid, Problem, Refusal, did_you_mean, listing
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.git.replay import replay
from changeloop.land import commits, conflicts, footing, messages, publish
from changeloop.land.conflicts import Choice, Conflict
from changeloop.land.follow_up import FollowUp, follow_up_of
from changeloop.land.index_lock import IndexLock
from changeloop.openspec.rebase import rebase
from changeloop.proof.subject import diff_between
from changeloop.sandbox import removal
from changeloop.store import ledger
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.store.trash import Trash


def sync(
    project: Project, change_id: str | None, choices: Mapping[str, Choice] | None = None, target: str | None = None
) -> ChangeStatus:
    """`choices` resolves conflicts that the last sync left, by their paths."""
    name = registry.load_open(project, change_id).id
    with registry.turn(project, name):
        project.cache.distrust()
        was_cut_short = _finish_journals(project, registry.load(project, name))
        position = _with_choices(project, proving.workable(project, name), choices or {})
        if choices or not (was_cut_short and position.change.conflict):
            _sync(project, position, target)
    change = registry.load(project, name)
    if not change.conflict:
        _bring_children_along(project, name)
    described = opening.answer_when_ready(project, change)
    if not change.conflict:
        return described
    found = conflicts.of(position_of(project, change))
    if change.conflict.states is None:
        # Setup may have rewritten a file, such as a lock file. That is nobody's choice.
        _note_conflict(project, name, change.conflict._replace(states={each.path: each.state for each in found}))
    unmarked = _unmarked(change, [conflict._replace(is_untouched=True) for conflict in found])
    told = {problem.file for problem in unmarked}
    problems = [*unmarked, *(problem for problem in change.conflict.problems if problem.file not in told)]
    other = change.stacked.parent if change.stacked else change.target
    message = f"{name} conflicts with {other} in {listing(change.conflict.files, 20)}."
    refusal = _refusal(name, message, problems, unmarked)
    return described._replace(next=steps.after(refusal), error=refusal.error)


def _note_conflict(project: Project, change_id: str, conflict: SyncConflict | None) -> None:
    registry.update(project, change_id, lambda now: now._replace(conflict=conflict))


def _finish_journals(project: Project, change: Change) -> bool:
    owners = [member.project for member in multirepo.members_of(project, change)]
    journals = {owner: Journal.of_sync(owner, change.id) for owner in owners}
    opened = {owner: found for owner, journal in journals.items() if (found := journal.read())}
    for owner, (plan, step) in opened.items():
        if publish.resume(owner, journals[owner], plan, step):
            _note_footing(project, change.id, follow_up_of(plan).footing)
        journals[owner].close()
    return bool(opened)


def _note_footing(project: Project, change_id: str, new: Footing | None) -> None:
    if new:
        registry.update(project, change_id, lambda now: now._replace(target=new.target, stacked=new.stacked))


def _sync(project: Project, position: Position, target: str | None) -> None:
    change = position.change
    _refuse_unresolved(position)
    move = footing.wanted(project, position, target)
    is_behind = position.is_behind and not change.stacked
    if not move and not is_behind and not change.conflict:
        project.progress.tell(
            f"{change.id} is up to date with {change.stacked.parent if change.stacked else change.target}."
        )
        return
    heads = _commit_snapshots(project, position)
    if move:
        _rebase(project, position, heads[0], *move)
    elif is_behind:
        _merge_target(project, position, heads)


def _commit_snapshots(project: Project, position: Position) -> list[str]:
    change = position.change
    for repo in position.repos:
        refs.identity(repo.member.project.git)
        publish.checkout_of(repo.member.project, repo.member.sandbox.ref)
    heads = [_commit_snapshot(repo, change) for repo in position.repos]
    if change.conflict:
        _note_conflict(project, change.id, None)
        ledger.append(project, "sync", change.id, concluded=True)
    return heads


def _bring_children_along(project: Project, parent: str) -> None:
    """Someone else may be at work in a child, so one that would get conflicts is left for a sync of its own."""
    for name in [child.id for child in stacks.children(project, parent)]:
        try:
            with registry.turn(project, name):
                position = proving.workable(project, name)
                if move := footing.wanted(project, position, None):
                    _refuse_unasked(project, position, move)
                    _rebase(project, position, _commit_snapshots(project, position)[0], *move)
                    project.progress.tell(f"{name} was brought along.")
        except Refusal as refusal:
            project.progress.tell(f"{name} stays where it is. {refusal.message} Run `cl change sync {name}`.")
        else:
            _bring_children_along(project, name)


def _refuse_unasked(project: Project, child: Position, move: footing.Move) -> None:
    if child.change.borrowed:
        raise Refusal("borrowed", "Its branch is not cl's to rewrite.", "")
    _, problems = _merged(project, child._replace(target=move.base))
    if problems or child.change.conflict:
        raise Refusal("conflict", "It would conflict.", "")


def _rebase(project: Project, position: Position, head: str, new: Footing, base: Commit) -> None:
    """Move the change's own work to another base. Its history is written anew, so that none of the old base's comes."""
    change, repo, git = position.change, position.repos[0], project.git
    moved = position._replace(target=base)
    tree, problems = _merged(project, moved)
    closing.keep(repo.member, head, repo.tree)
    if problems:
        commit = refs.commit(git, tree, [head, base.id], f"Move {change.id} to another base, with conflicts\n")
    elif (own := replay(git, project.common, repo.base, head, base)) and own.tree == tree:
        commit = own.id
    else:
        commit = commits.credited(git, tree, [base.id], f"{messages.title_of(change.id)}\n\n", repo.base.id, head)
    publish.refuse_overlap(repo.member.sandbox.path, head, commit)
    plan = publish.plan_for(project, repo.member.sandbox.ref, head, commit, [change.id], FollowUp(footing=new))
    if problems:
        files = list(dict.fromkeys(problem.file for problem in problems))
        _note_conflict(project, change.id, SyncConflict([commit], files, problems, old_base=repo.base.id))
    elif change.decisions and new.target == change.target:
        _carry_decisions(project, moved, tree)
    journal = Journal.of_sync(project, change.id)
    publish.publish(project, journal, plan)
    _note_footing(project, change.id, new)
    journal.close()
    ledger.append(project, "sync", change.id, onto=base.id, conflict=bool(problems))


def _with_choices(project: Project, position: Position, choices: Mapping[str, Choice]) -> Position:
    """A choice is recorded before its files change, so that a half-written one is never taken for a resolution."""
    name, record = position.change.id, position.change.conflict
    if not choices and not (record and record.pending):
        return position
    found = conflicts.of(position)
    known = [conflict.path for conflict in found]
    for path in choices:
        if not known:
            message = f"No sync of {name} has left a conflict in {path}."
            raise Invalid("usage", message, "Run `{command}`.", command=f"cl change sync {name}")
        if path not in known:
            raise Invalid("usage", f"The last sync left no conflict in {path}.", did_you_mean(path, known))
    assert record
    pending = {**record.pending, **choices}
    _note_conflict(project, name, record._replace(pending=pending))
    conflicts.take_sides(found, pending)
    _note_conflict(project, name, record._replace(pending={}, chosen=[*record.chosen, *pending]))
    return proving.workable(project, name)


def _refuse_unresolved(position: Position) -> None:
    found = conflicts.of(position)
    unmarked = _unmarked(position.change, found)
    if problems := [*unmarked, *conflicts.markers_left(position, found)]:
        message = f"There are still conflicts in {listing(dict.fromkeys(problem.file for problem in problems), 20)}."
        raise _refusal(position.change.id, message, problems, unmarked)


def _unmarked(change: Change, found: Sequence[Conflict]) -> list[Problem]:
    chosen = change.conflict.chosen if change.conflict else ()
    return [conflicts.as_problem(each) for each in found if each.needs_choice and each.path not in chosen]


def _refusal(name: str, message: str, problems: list[Problem], unmarked: list[Problem]) -> Refusal:
    fix = "Resolve the conflicts that are marked in those files, then run `{command}` again."
    if unmarked:
        fix = (
            f"Choose what stays of {unmarked[0].file}. {unmarked[0].fix} `--ours` is this change, `--theirs` its "
            "target, and `--resolved` the file as it is. Or edit or delete the file, and sync again."
        )
    return Refusal("conflict", message, fix, problems, command=f"cl change sync {name}")


def _commit_snapshot(repo: RepoPosition, change: Change) -> str:
    """Commit the files as they are. A resolution replaces the merge that contains the markers."""
    project, sandbox, head = repo.member.project, repo.member.sandbox, repo.head
    commit = head.id
    if change.conflict and change.conflict.old_base and refs.contains(project.git, head.id, change.conflict.commits[0]):
        own_work = (change.conflict.old_base, f"{change.conflict.commits[0]}^")
        commit = commits.credited(
            project.git, repo.tree, [repo.base.id], f"{messages.title_of(change.id)}\n\n", *own_work
        )
        closing.keep(repo.member, head.id, repo.tree)
    elif head.tree != repo.tree:
        if change.conflict and head.id in change.conflict.commits:
            parents, message = project.git.run("rev-parse", f"{head.id}^@").split(), _merge_message(repo)
        else:
            parents, message = [head.id], f"Save the work on {change.id}\n"
        commit = refs.commit(project.git, repo.tree, parents, message)
    trash = Trash(project, change.id)
    removal.keep_staged(sandbox, repo.tree, trash)
    if trash.used:
        project.progress.tell(f"Staged versions of files that were edited again are in {trash.folder}.")
    with IndexLock(sandbox.path) as lock:
        with lock.editing() as indexed:
            indexed.run("read-tree", "--reset", repo.tree)
        project.refs.set(sandbox.ref, commit, head.id)
    return commit


def _merge_target(project: Project, position: Position, heads: list[str]) -> None:
    """The conflict or the carried acceptance is recorded first: neither does harm if the files never follow."""
    name = position.change.id
    tree, problems = _merged(project, position)
    plans = []
    for repo, head, part in zip(position.repos, heads, multirepo.parts_of(position.repos, tree), strict=True):
        if repo.base != repo.target:
            owner, sandbox = repo.member.project, repo.member.sandbox
            commit = refs.commit(owner.git, part, [head, repo.target.id], _merge_message(repo))
            publish.refuse_overlap(sandbox.path, head, commit)
            plans.append((owner, publish.plan_for(owner, sandbox.ref, head, commit, [name])))
    if problems:
        files = list(dict.fromkeys(problem.file for problem in problems))
        _note_conflict(project, name, SyncConflict([plan.new for _, plan in plans], files, problems))
    elif position.change.decisions:
        _carry_decisions(project, position, tree)
    for owner, plan in plans:
        publish.publish(owner, Journal.of_sync(owner, name), plan)
        Journal.of_sync(owner, name).close()
    ledger.append(project, "sync", name, onto=position.target.id, conflict=bool(problems))


def _merged(project: Project, position: Position) -> tuple[str, list[Problem]]:
    git, folder = project.git, kinds.contract_folder(position.change.id)
    tree, paths = candidate.merged_code(project, position, position.target.tree)
    files = trees.read_folder(git, tree, folder)
    base_specs, target_specs = (specs_for(git, commit.tree, files) for commit in (position.base, position.target))
    edits = scenario_edits(position.contract.declared)
    rebased = rebase(position.change.id, files, base_specs, target_specs, edits=edits)
    tree = trees.edited(git, tree, {f"{folder}/{path}": content for path, content in rebased.files.items()})
    return tree, [*(Problem(path, None, "Both sides changed it.", "") for path in paths), *rebased.conflicts]


def _carry_decisions(project: Project, position: Position, tree: str) -> None:
    """Decisions are not carried if the target has edited the contract, since nobody has decided on that edit."""
    change, target, folder = position.change, position.target, kinds.contract_folder(position.change.id)
    if trees.ids_at(project.git, position.base.tree, [folder]) == trees.ids_at(project.git, target.tree, [folder]):
        contract = contract_in(project, change.id, tree, target.tree)
        identity = identity_of(change, diff_between(project, target.tree, tree), contract)
        carried = {"identity": [position.identity, identity], "contract": [position.contract.digest, contract.digest]}
        decisions.record(project, change, "carry", None, **carried)


def _merge_message(repo: RepoPosition) -> str:
    return f"Merge {repo.member.branch} into {repo.member.sandbox.change}\n"
