"""A change across several repositories is one strand in each.

The trees of the linked repositories are grafted into the leading one's, under `repos/NAME`. Keys, checks, risk and
merges all work on that one tree, and only publishing takes it apart again.
"""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from changeloop.change import register
from changeloop.change.register import Change
from changeloop.contract.config import config_in
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs, transfer, trees
from changeloop.git.refs import Commit
from changeloop.sandbox import snapshot
from changeloop.sandbox.worktree import Sandbox
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

MOUNT = "repos"


class Member(NamedTuple):
    name: str  # empty for the leading repository, which holds the contract and the policy
    project: Project
    sandbox: Sandbox
    branch: str  # its target

    @property
    def prefix(self) -> str:
        return f"{MOUNT}/{self.name}/" if self.name else ""


class Strand(NamedTuple):
    member: Member
    head: Commit
    target: Commit
    base: Commit
    tree: str
    nested_repositories: list[str]


def members_of(project: Project, change: Change) -> list[Member]:
    lead = Member("", project, register.sandbox_of(project, change), change.target)
    return [lead] + [
        Member(
            name,
            _linked_now(project, change, name),
            Sandbox(change.id, lead.sandbox.path / MOUNT / name),
            link["target"],
        )
        for name, link in change.linked.items()
    ]


def _linked_now(project: Project, change: Change, name: str) -> Project:
    """Where it was when the change was opened, or else where the target's policy has it now."""
    try:
        return linked(project, change.linked[name]["path"])
    except Invalid:
        policy = config_in(project, tip_of(project, change.target).tree)
        if not policy or name not in policy.repositories:
            raise
        return linked(project, policy.repositories[name].path)


def links_of(project: Project, config: "Config") -> dict[str, Json]:
    """Each linked repository's path and target."""
    links = {}
    for name, link in config.repositories.items():
        target = link.target or refs.current_branch(linked(project, link.path).git)
        if not target:
            raise Refusal(
                "detached-head", f"HEAD is detached in {link.path}.", "Switch to a branch there, or give it a `target`."
            )
        links[name] = {"path": link.path, "target": target}
    return links


@cache
def linked(project: Project, path: str) -> Project:
    folder = Path(os.path.normpath(project.home / os.path.expanduser(path)))
    other = Project(folder, project.progress) if folder.is_dir() else None
    if not other or other.common == project.common:
        raise Invalid(
            "repository-missing",
            f"{folder} is not another git repository.",
            "Clone it there, or correct `repositories:`.",
        )
    other.notes = project.notes
    return other


def strand_of(member: Member, known_tree: str | None = None) -> Strand:
    project, sandbox = member.project, member.sandbox
    if Journal.of_sync(project, sandbox.change).is_open:
        message = f"A sync of {sandbox.change} is under way or was cut short."
        raise Refusal("sync-open", message, f"`cl change sync {sandbox.change}` finishes it.")
    finding_tips = refs.start_tips(project.git, refs.branch_ref(member.branch), sandbox.ref)
    try:
        tree, nested = (known_tree, []) if known_tree else snapshot.take(project, sandbox)
    finally:
        tips = finding_tips()
    head, target = (_tip(project, branch, tips) for branch in (sandbox.branch, member.branch))
    return Strand(member, head, target, base_of(project, head, target), tree, nested)


def tip_of(project: Project, branch: str) -> Commit:
    return _tip(project, branch, refs.start_tips(project.git, refs.branch_ref(branch))())


def base_of(project: Project, head: Commit, target: Commit) -> Commit:
    def find() -> Commit:
        if base := refs.merge_base(project.git, head.id, target.id):
            return base
        fix = "In a shallow clone, run `git fetch --unshallow`. Otherwise rebase the change's branch onto its target."
        raise Refusal("no-base", "The change and its target have no commit in common.", fix)

    return head if head == target else Commit(*project.remember(("base", head.id, target.id), find))


def grafted(members: Iterable[Member], parts: Iterable[str]) -> str:
    """One tree from a tree of each member."""
    (lead, tree), *others = zip(members, parts, strict=True)
    return _graft(lead.project, tree, tuple((member.name, member.project, part) for member, part in others))


def with_linked_targets(project: Project, config: "Config", tree: str) -> str:
    """A tree of the leading repository, beside the others as they stand."""
    others = ((name, linked(project, link["path"]), link["target"]) for name, link in links_of(project, config).items())
    return _graft(project, tree, tuple((name, other, tip_of(other, target).tree) for name, other, target in others))


def parts_of(strands: list[Strand], tree: str) -> list[str]:
    """A grafted tree taken apart again, with each part's objects in its own repository."""
    lead, *others = strands
    if not others:
        return [tree]
    git = lead.member.project.git
    top, mounted = trees.children(git, tree), trees.children(git, tree, MOUNT)
    parts = [trees.make(git, {name: entry for name, entry in top.items() if name != MOUNT})]
    for strand in others:
        parts.append(mounted[strand.member.name].id if strand.member.name in mounted else trees.make(git, {}))
        transfer.unpack(strand.member.project.git, transfer.pack(git, parts[-1:], [strand.target.tree]))
    return parts


@cache
def _graft(project: Project, tree: str, others: tuple[tuple[str, Project, str], ...]) -> str:
    if not others:
        return tree
    git = project.git
    top = trees.children(git, tree)
    if MOUNT in top:
        raise Invalid(
            "mount-taken", f"`{MOUNT}/` is tracked, where the linked repositories must go.", "Rename or untrack it."
        )
    for name, other, part in others:
        if len(part) != len(tree):
            raise Invalid(
                "hash-differs",
                f"{other.home} uses another hash than {project.home}.",
                "Link only repositories that agree.",
            )
        if not trees.exists(git, part):
            known = refs.resolve(git, f"refs/changeloop/linked/{name}")
            transfer.unpack(
                git, transfer.pack(other.git, [part], [known] if known and trees.exists(other.git, known) else [])
            )
            project.pin(f"linked/{name}", part)
    mounted = trees.make(git, {name: trees.Entry(trees.FOLDER_MODE, part) for name, _, part in others})
    return trees.make(git, top | {MOUNT: trees.Entry(trees.FOLDER_MODE, mounted)})


def _tip(project: Project, branch: str, tips: Mapping[str, Commit]) -> Commit:
    if refs.branch_ref(branch) not in tips:
        message = f"There is no branch {branch} in {project.home}."
        raise Refusal("branch-missing", message, f"Bring it back with `git branch {branch} COMMIT`.")
    return tips[refs.branch_ref(branch)]
