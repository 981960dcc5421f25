"""`--take`: moving a checkout's uncommitted work into a change's sandbox.

The work goes under a ref first, and the move onto the change's record, so that running it again finishes it.
"""

from pathlib import Path
from shlex import quote
from typing import NamedTuple

from changeloop.change import checkouts, opening, registry
from changeloop.change.answers import ChangeStatus
from changeloop.change.position import position_of
from changeloop.change.record import Change, Taking
from changeloop.change.starting import Request, start_of
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, Refusal, listing
from changeloop.git import operations, refs, trees
from changeloop.git.discovery import git_folder
from changeloop.git.merge import merge_trees
from changeloop.git.process import Git
from changeloop.git.refs import Commit
from changeloop.land import landing, publish
from changeloop.sandbox import withheld
from changeloop.store.project import Project


class _Work(NamedTuple):
    head: Commit
    snapshot: str
    paths: list[str]


def new(project: Project, request: Request) -> ChangeStatus:
    """The change is opened only if the work can go into it."""
    known = registry.find(project, request.id)
    checkout = Path(known.taking.checkout) if known and known.taking else _source(project, request.source)
    if known and known.phase == "open":
        _refuse_other_start(project, known, request)
    else:
        start = start_of(project, request)
        _merged(project, _work_in(project, checkout, start.config), start.head.tree, checkout)
        opening.open_change(project, request, start)
    return opening.welcome(project, take(project, request.id, checkout))


def take(project: Project, change_id: str, checkout: Path) -> Change:
    with landing.turn(project, ()), registry.turn(project, change_id):
        change = registry.load_open(project, change_id)
        taking = change.taking or _planned(project, change, checkout)
        if not taking:
            project.progress.tell(f"There is no uncommitted work in {checkout}.")
            return change
        registry.update(project, change_id, lambda now: now._replace(taking=taking))
        sandbox, source = Path(taking.sandbox), Path(taking.checkout)
        if arriving := list(trees.differences(project.git, taking.before, taking.after)):
            publish.rewrite(project, sandbox, arriving, taking.after, taking.before)
        publish.rewrite(project, source, taking.paths, Git(source).run("rev-parse", "HEAD"), taking.snapshot)
        project.progress.tell(f"Moved from {source}: {listing(taking.paths)}. It is also kept at {_ref(change_id)}.")
        return registry.update(project, change_id, lambda now: now._replace(taking=None, adopted={}))


def _source(project: Project, branch: str | None) -> Path:
    """The worktree of that branch, or else this one."""
    path = (branch and checkouts.with_branch(project, branch)) or project.here
    if not path or not (folder := git_folder(path)):
        raise Invalid("no-checkout", "There are no files here to take.", "Run this in the checkout that has the work.")
    if owner := registry.at(project, path):
        message = f"The work in {path} belongs to the change {owner.id}."
        raise Invalid("usage", message, f"Build on it with `--parent {owner.id}`.")
    is_unmerged = Git(path).run("ls-files", "--unmerged") or any(folder.glob("rebase-*"))
    if operation := operations.on_head(folder) or (is_unmerged and "merge or rebase"):
        raise Refusal("checkout-busy", f"A git {operation} is under way in {path}.", "Finish or abort it first.")
    return path


def _refuse_other_start(project: Project, change: Change, request: Request) -> None:
    parent = change.stacked and change.stacked.parent
    lacks_commits = request.source and not refs.contains(project.git, refs.branch_ref(change.branch), request.source)
    if not change.taking and (
        lacks_commits or request.parent not in (None, parent) or request.target not in (None, change.target)
    ):
        message = f"{change.id} is open already, and began elsewhere."
        raise Invalid("id-taken", message, "Give `--take` alone, or choose another id.")


def _planned(project: Project, change: Change, checkout: Path) -> Taking | None:
    git, position = project.git, position_of(project, change)
    work, before = _work_in(project, checkout, position.policy), position.repos[0].tree
    if not work.paths:
        return None
    after = _merged(project, work, before, checkout)
    parents = list(filter(None, (work.head.id, refs.resolve(git, _ref(change.id)))))
    project.refs.set(_ref(change.id), refs.working_commit(git, work.snapshot, parents, f"Work taken for {change.id}"))
    return Taking(str(checkout), work.paths, work.snapshot, str(position.sandbox.path), before, after)


def _work_in(project: Project, checkout: Path, policy: Config) -> _Work:
    """A submodule's checkout cannot move, and a copied file must not."""
    head = refs.commit_at(Git(checkout), "HEAD")
    if not head:
        raise Refusal("no-commit", f"The branch in {checkout} has no commit yet.", "Switch to one that has.")
    snapshot = checkouts.snapshot_of(project, checkout, policy, head.tree).tree
    diff = trees.differences(project.git, head.tree, snapshot)
    links = {
        path: diff[path].old for path in diff if trees.SUBMODULE_MODE in (side.mode for side in diff[path] if side)
    }
    staged = Git(checkout).fields("diff-index", "--cached", "-z", "--name-only", "--ignore-submodules", "HEAD", "--")
    paths = {*diff, *staged} - {*links, *withheld.paths(project, checkouts.as_sandbox(checkout).change)}
    return _Work(head, trees.edited(project.git, snapshot, links), sorted(paths))


def _merged(project: Project, work: _Work, onto: str, checkout: Path) -> str:
    tree, conflicts = merge_trees(project.git, project.common, base=work.head.tree, target=onto, change=work.snapshot)
    if conflicts:
        message = f"That work does not apply to the change's files: {listing(conflicts, 20)}. Nothing has moved."
        branch = quote(refs.current_branch(Git(checkout)) or "HEAD")
        fix = f"To start from the commits that it builds on, open a change with `--from {branch} --take`."
        raise Refusal("conflict", message, fix)
    return tree


def _ref(change_id: str) -> str:
    return f"refs/changeloop/taken/{change_id}"
