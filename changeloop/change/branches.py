"""Which branch a command means as its target."""

from changeloop.change import registry
from changeloop.contract.config import config_of_target
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs
from changeloop.git.refs import Commit
from changeloop.store.project import Project


def current_config(project: Project) -> Config:
    """The current target's, or on a detached HEAD that of the commit."""
    head = None if refs.current_branch(project.git_here) else refs.commit_at(project.git_here, "HEAD")
    name, commit = ("HEAD", head) if head else current_target(project, None)
    return config_of_target(project, name, commit.tree)


def current_target(project: Project, named: str | None) -> tuple[str, Commit]:
    """The one named, or that of the sandbox we stand in, or else the one checked out."""
    standing_in = registry.here(project)
    checked_out = refs.current_branch(project.git_here)
    target = named or (standing_in.target if standing_in else checked_out)
    if not target:
        message = "HEAD is detached, so there is no branch to land on."
        fix = "Switch to a branch with `{command}`, or name one with `--target BRANCH`."
        raise Refusal("detached-head", message, fix, command="git switch BRANCH")
    target = target.removeprefix("refs/heads/")
    if named:  # an alias, such as master for main, stands for the branch behind it
        aliased = project.git.attempt("symbolic-ref", "--quiet", refs.branch_ref(target)).text
        target = aliased.removeprefix("refs/heads/") or target
    if tip := refs.tip(project.git, refs.branch_ref(target)):
        return target, tip
    if target == checked_out:
        fix = "Commit your files, then run `{command}`."
        raise Refusal("no-commit", f"The branch {target} has no commit yet.", fix, command="cl init --commit")
    message = f"There is no local branch `{target}`."
    raise Invalid("unknown-target", message, "`{command}` lists those that there are.", command="git branch")
