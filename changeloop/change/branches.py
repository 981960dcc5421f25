"""Which branch a command means as its target."""

from typing import TYPE_CHECKING

from changeloop.change import register
from changeloop.contract.config import config_of_target
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs
from changeloop.git.refs import Commit
from changeloop.store.project import Project

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def current_config(project: Project) -> "Config":
    """The current target's, or on a detached HEAD that of the commit."""
    head = None if refs.current_branch(project.git_here) else refs.commit_at(project.git_here, "HEAD")
    name, commit = ("HEAD", head) if head else current_target(project, None)
    return config_of_target(project, name, commit.tree)


def current_target(project: Project, named: str | None) -> tuple[str, Commit]:
    """The one named, or that of the sandbox we stand in, or else the one checked out."""
    standing_in = register.here(project)
    checked_out = refs.current_branch(project.git_here)
    target = named or (standing_in.target if standing_in else checked_out)
    if not target:
        fix = "Switch to a branch with `git switch BRANCH`, or name one with `--target BRANCH`."
        raise Refusal("detached-head", "HEAD is detached, so there is no branch to land on.", fix)
    target = target.removeprefix("refs/heads/")
    if named:  # an alias, such as master for main, stands for the branch behind it
        target = (
            project.git.attempt("symbolic-ref", "--quiet", refs.branch_ref(target)).text.removeprefix("refs/heads/")
            or target
        )
    if tip := refs.tip(project.git, refs.branch_ref(target)):
        return target, tip
    if target == checked_out:
        raise Refusal(
            "no-commit", f"The branch {target} has no commit yet.", "Commit your files, then run `cl init --commit`."
        )
    raise Invalid("unknown-target", f"There is no local branch `{target}`.", "`git branch` lists those that there are.")
