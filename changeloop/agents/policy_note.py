"""What the guard needs of the target's changeloop.yaml. It is cached until the target moves, so git need not start."""

import os
from pathlib import Path
from typing import NamedTuple

from changeloop.contract import config as configs
from changeloop.contract.guard_schema import Guard
from changeloop.errors import Invalid
from changeloop.git import refs
from changeloop.sandbox import environment
from changeloop.store.project import Project


class Policy(NamedTuple):
    target: str = ""
    fault: str | None = None  # why the config cannot be used
    guard: Guard = Guard()
    redact: tuple[str, ...] = ()
    tree: str = ""  # the one that contains the config
    has_secrets: bool = False
    receipts: str = ""
    sandboxes: str = ""
    lands_by_policy: bool = False


def policy_of(project: Project, target: str | None) -> Policy:
    """With no target named, that of the main checkout's branch."""
    question = ("guard policy", Policy._fields, str(project.home), target, _branch_stamp(project, target))
    return project.cache.remember(question, lambda: _read(project, target))


def _branch_stamp(project: Project, target: str | None) -> list[object]:
    """Changes whenever the branch does, in any of the forms in which git keeps refs."""
    ref = f"refs/heads/{target}" if target else text_of(project.common / "HEAD").removeprefix("ref: ").strip()
    stamp: list[object] = [ref, text_of(project.common / ref), text_of(project.common / "reftable/tables.list")]
    if (project.common / "packed-refs").exists():
        packed = os.stat(project.common / "packed-refs")
        stamp += [packed.st_ino, packed.st_mtime_ns]
    return stamp


def text_of(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def _read(project: Project, target: str | None) -> Policy:
    branch = target or refs.current_branch(project.git) or ""
    tip = (target and refs.tip(project.git, refs.branch_ref(target))) or refs.commit_at(project.git, "HEAD")
    if not tip:
        return Policy(branch)
    try:
        config = configs.config_in(project, tip.tree)
    except Invalid as error:
        return Policy(branch, fault=f"the policy on {branch or 'HEAD'} is not valid. {error.message}")
    if not config:
        return Policy(branch)
    return Policy(
        target=branch,
        guard=config.guard,
        redact=tuple(config.redact),
        tree=tip.tree,
        has_secrets=bool(config.setup.copied or environment.declared_names(config)),
        receipts=str(configs.receipts_folder(project, config)),
        sandboxes=str(configs.sandboxes_folder(project, config)),
        lands_by_policy={config.acceptance.low, config.acceptance.medium, config.acceptance.high} == {"none"},
    )
