"""A change across several repositories has a sandbox in each.

The trees of the linked repositories are grafted into the leading one's, under `repos/NAME`. Keys, checks, risk and
merges all work on that one tree, and only publishing takes it apart again.
"""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from changeloop.change import locating
from changeloop.change.record import LEAD, Change, Link
from changeloop.contract.config import config_in
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs, transfer, trees
from changeloop.git.refs import Commit
from changeloop.sandbox import snapshot
from changeloop.sandbox.worktree import Sandbox
from changeloop.store.journal import Journal
from changeloop.store.project import Project

MOUNT = "repos"


class Member(NamedTuple):
    name: str  # empty for the leading repository, which has the contract and the policy
    project: Project
    sandbox: Sandbox
    branch: str  # its target

    @property
    def prefix(self) -> str:
        return f"{MOUNT}/{self.name}/" if self.name else ""


class RepoPosition(NamedTuple):
    member: Member
    head: Commit
    target: Commit
    base: Commit
    tree: str
    left_out: list[str]  # what the snapshot cannot contain


def members_of(project: Project, change: Change) -> list[Member]:
    lead = Member(LEAD, project, locating.sandbox_of(project, change), change.target)
    members = [lead]
    for name, link in change.linked.items():
        sandbox = Sandbox(change.id, lead.sandbox.path / MOUNT / name)
        members.append(Member(name, _linked_now(project, change, name), sandbox, link.target))
    return members


def _linked_now(project: Project, change: Change, name: str) -> Project:
    """Where it was when the change was opened, or else where the target's policy has it now."""
    try:
        return linked(project, change.linked[name].path)
    except Invalid:
        policy = config_in(project, tip_of(project, change.target).tree)
        if not policy or name not in policy.repositories:
            raise
        return linked(project, policy.repositories[name].path)


def links_of(project: Project, config: Config) -> dict[str, Link]:
    """Each linked repository's path and target."""
    links = {}
    for name, link in config.repositories.items():
        target = link.target or refs.current_branch(linked(project, link.path).git)
        if not target:
            fix = "Switch to a branch there, or give it a `target`."
            raise Refusal("detached-head", f"HEAD is detached in {link.path}.", fix)
        links[name] = Link(link.path, target)
    return links


@cache
def linked(project: Project, path: str) -> Project:
    folder = Path(os.path.normpath(project.home / os.path.expanduser(path)))
    other = Project(folder, project.progress) if folder.is_dir() else None
    if not other or other.common == project.common:
        fix = "Clone it there, or correct `repositories:`."
        raise Invalid("repository-missing", f"{folder} is not another git repository.", fix)
    return other


def position_of(member: Member, known_tree: str | None = None, base: Commit | None = None) -> RepoPosition:
    project, sandbox = member.project, member.sandbox
    if Journal.of_sync(project, sandbox.change).is_open:
        message = f"A sync of {sandbox.change} is under way or was cut short."
        raise Refusal("sync-open", message, "`{command}` finishes it.", command=f"cl change sync {sandbox.change}")
    finding_tips = refs.start_tips(project.git, refs.branch_ref(member.branch), sandbox.ref)
    try:
        tree, left_out = (known_tree, []) if known_tree else snapshot.take(project, sandbox)
    finally:
        tips = finding_tips()
    head, target = (_tip(project, branch, tips) for branch in (sandbox.branch, member.branch))
    return RepoPosition(member, head, target, base or base_of(project, head, target), tree, left_out)


def tip_of(project: Project, branch: str) -> Commit:
    return _tip(project, branch, refs.start_tips(project.git, refs.branch_ref(branch))())


def base_of(project: Project, head: Commit, target: Commit) -> Commit:
    def find() -> Commit:
        if base := refs.merge_base(project.git, head.id, target.id):
            return base
        message = "The change and its target have no commit in common."
        fix = "In a shallow clone, run `{command}`. Otherwise rebase the change's branch onto its target."
        raise Refusal("no-base", message, fix, command="git fetch --unshallow")

    return head if head == target else project.cache.remember(("base", head.id, target.id), find)


def grafted(members: Iterable[Member], parts: Iterable[str]) -> str:
    """One tree from a tree of each member."""
    (lead, tree), *others = zip(members, parts, strict=True)
    return _graft(lead.project, tree, tuple((member.name, member.project, part) for member, part in others))


def with_linked_targets(project: Project, config: Config, tree: str) -> str:
    """A tree of the leading repository, beside the others as they stand."""
    others = ((name, linked(project, link.path), link.target) for name, link in links_of(project, config).items())
    return _graft(project, tree, tuple((name, other, tip_of(other, target).tree) for name, other, target in others))


def parts_of(repos: list[RepoPosition], tree: str) -> list[str]:
    """A grafted tree taken apart again, with each part's objects in its own repository."""
    lead, *others = repos
    if not others:
        return [tree]
    git = lead.member.project.git
    top, mounted = trees.children(git, tree), trees.children(git, tree, MOUNT)
    parts = [trees.make(git, {name: entry for name, entry in top.items() if name != MOUNT})]
    for repo in others:
        parts.append(mounted[repo.member.name].id if repo.member.name in mounted else trees.make(git, {}))
        transfer.unpack(repo.member.project.git, transfer.pack(git, parts[-1:], [repo.target.tree]))
    return parts


@cache
def _graft(project: Project, tree: str, others: tuple[tuple[str, Project, str], ...]) -> str:
    if not others:
        return tree
    git = project.git
    top = trees.children(git, tree)
    if MOUNT in top:
        message = f"`{MOUNT}/` is tracked, where the linked repositories must go."
        raise Invalid("mount-taken", message, "Rename or untrack it.")
    for name, other, part in others:
        if len(part) != len(tree):
            message = f"{other.home} uses another hash than {project.home}."
            raise Invalid("hash-differs", message, "Link only repositories that agree.")
        if not trees.exists(git, part):
            known = refs.resolve(git, f"refs/changeloop/linked/{name}")
            shared = [known] if known and trees.exists(other.git, known) else []
            transfer.unpack(git, transfer.pack(other.git, [part], shared))
            project.refs.pin(f"linked/{name}", part)
    mounted = trees.make(git, {name: trees.Entry(trees.FOLDER_MODE, part) for name, _, part in others})
    return trees.make(git, top | {MOUNT: trees.Entry(trees.FOLDER_MODE, mounted)})


def _tip(project: Project, branch: str, tips: Mapping[str, Commit]) -> Commit:
    if refs.branch_ref(branch) not in tips:
        message = f"There is no branch {branch} in {project.home}."
        command = f"git branch {branch} COMMIT"
        raise Refusal("branch-missing", message, "Bring it back with `{command}`.", command=command)
    return tips[refs.branch_ref(branch)]
