"""`--here`: someone else's worktree and branch serve as the sandbox. cl never sets them up or removes them."""

from shlex import quote

from changeloop.change import registry, stacks
from changeloop.change.record import Borrowed, Change
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs
from changeloop.sandbox.worktree import own_git_folder
from changeloop.store.project import Project


def this_worktree(project: Project, change_id: str, target: str, config: Config) -> Borrowed:
    path, branch = project.here, refs.current_branch(project.git_here)
    if not path or not own_git_folder(project, path):
        message = "`--here` needs a linked worktree, and this is the main checkout."
        fix = "To move its uncommitted work into a sandbox, run `{command}`. For a branch, add `--from BRANCH`."
        raise Invalid("not-a-worktree", message, fix, command=f"cl change new {change_id} --take")
    if not branch:
        command = f"git switch -c {change_id}"
        raise Refusal("detached-head", "This worktree is on no branch.", "Run `{command}` first.", command=command)
    if owner := registry.here(project) or stacks.owner_of(project, branch):
        message, command = f"This worktree or its branch belongs to the change {owner.id}.", f"cl status {owner.id}"
        raise Invalid("worktree-taken", message, "See `{command}`.", command=command)
    if branch == target:
        message = f"This worktree is on {quote(target)}, where the change is to land."
        raise Invalid("usage", message, "Switch to a branch of its own, or name another `--target`.")
    for waiting in (each.id for each in registry.open_changes(project) if each.target == branch):
        message = f"The change {waiting} is to land on {branch}, which would then lead nowhere."
        raise Refusal(
            "branch-in-use", message, f"Land it first, or move it: `cl change sync {waiting} --target {target}`."
        )
    if config.repositories:
        raise Refusal("spans-repositories", "A change here spans several repositories.", "Leave `--here` out.")
    return Borrowed(str(path), branch)


def is_free(project: Project, change: Change) -> bool:
    """Whether no other change has taken the worktree since."""
    others = (each.borrowed.path for each in registry.open_changes(project) if each.borrowed)
    return bool(change.borrowed and change.borrowed.path not in others)
