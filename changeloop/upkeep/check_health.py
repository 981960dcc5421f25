"""Examining the configuration, and whether its checks would see the tree under proof."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.change import strands
from changeloop.change.branches import current_target
from changeloop.contract import kinds
from changeloop.contract.config import config_of_target, receipts_folder, sandboxes_folder
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.proof import keys
from changeloop.proof.receipts import Receipts
from changeloop.sandbox import checkout, editable, scratch, shell
from changeloop.store.project import Project
from changeloop.upkeep.diagnosis import Diagnosis

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def _identity(project: Project) -> Iterator[Diagnosis]:
    yield Diagnosis("identity", f"Commits are made as {refs.identity(project.git)}.", level="ok")


def _configuration(project: Project) -> Iterator[Diagnosis]:
    target, tip = current_target(project, None)
    config = config_of_target(project, target, tip.tree)
    yield Diagnosis("config", f"{kinds.CONFIG_FILE} on {target} is valid.", level="ok")
    if sandboxes_folder(project, config).is_relative_to(project.home):
        message = "The sandboxes lie inside the checkout: test runners crawl them, and Node finds its modules."
        yield Diagnosis(
            "sandboxes-inside",
            message,
            f"Drop `sandboxes:` from {kinds.CONFIG_FILE}, or exclude them in each tool.",
            "warning",
        )
    if b"filter=lfs" in (trees.read_file(project.git, tip.tree, ".gitattributes") or b"") and not shutil.which(
        "git-lfs"
    ):
        yield Diagnosis(
            "lfs-missing",
            "The project uses Git LFS, which is not installed.",
            "Install it, then run `git lfs install`.",
        )
    yield from _checks(project, config, tip._replace(tree=strands.with_linked_targets(project, config, tip.tree)))
    receipts = Receipts(receipts_folder(project, config))
    for _ in receipts.every():
        pass
    for cause in receipts.rejected.values():
        yield Diagnosis("receipt-ignored", cause, "`cl receipts gc` removes it.", "warning")


def _checks(project: Project, config: "Config", tip: Commit) -> Iterator[Diagnosis]:
    """Judged in a scratch that is set up as for a real run, so that its own environment counts."""
    with scratch.borrowed(project, config, tip.tree, scratch.pool_size(config)) as worktree:
        log = project.state / "doctor.log"
        log.write_bytes(b"")
        if failure := worktree.hold(tip.tree, tip.id, log):
            yield Diagnosis("setup-failed", f"In a scratch, {failure}.", f"Its log is {log}.")
            return
        yield from (_of_check(project, config, name, tip.tree, worktree.path) for name in config.checks)


def _of_check(project: Project, config: "Config", name: str, tree: str, worktree: Path) -> Diagnosis:
    if fault := keys.key_of(project, config, name, tree, worktree).fault:
        return Diagnosis("check-cannot-run", f"{name} cannot run: {fault}.", f"Correct it in {kinds.CONFIG_FILE}.")
    for command in kinds.commands_of(config.checks[name]):
        if trap := editable.find_trap(command, worktree, shell.environment(), checkout.roots(project, config)):
            return Diagnosis(
                "editable-install", f"{name} would not see the tree under proof: {trap}.", f"{editable.FIX}."
            )
    return Diagnosis("check", f"{name} sees the tree under proof: no editable install points elsewhere.", level="ok")


EXAMINATIONS = (_identity, _configuration)
