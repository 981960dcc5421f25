"""Health checks for the configuration, including whether its checks would see the tree under proof."""

import shutil
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from changeloop.change import advice, multirepo
from changeloop.change.branches import current_target
from changeloop.contract import kinds, parts
from changeloop.contract.config import config_of_target, receipts_folder, sandboxes_folder
from changeloop.contract.schema import Config
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.land import messages
from changeloop.maintenance.finding import Finding
from changeloop.proof import keys
from changeloop.proof.receipts import Receipts
from changeloop.sandbox import checkout, editable, environment, scratch, stages
from changeloop.sandbox.output import Output
from changeloop.sandbox.secrets import redactor_for
from changeloop.store.project import Project


def _identity(project: Project) -> Iterator[Finding]:
    yield Finding("identity", f"Commits are made as {refs.identity(project.git)}.", level="ok")


def on_target(project: Project) -> tuple[Config, Commit]:
    target, tip = current_target(project, None)
    config = config_of_target(project, target, tip.tree)
    return config, tip._replace(tree=multirepo.with_linked_targets(project, config, tip.tree))


def _configuration(project: Project) -> Iterator[Finding]:
    config, tip = on_target(project)
    yield Finding("config", f"{kinds.CONFIG_FILE} on {config.read_from} is valid.", level="ok")
    if sandboxes_folder(project, config).is_relative_to(project.home):
        message = "The sandboxes lie inside the checkout: test runners crawl them, and Node finds its modules."
        fix = f"Drop `sandboxes:` from {kinds.CONFIG_FILE}, or exclude them in each tool."
        yield Finding("sandboxes-inside", message, fix, "warning")
    for note in advice.on_pre_commit(messages.git_of(project, config.read_from), config):
        yield Finding("hook-not-run", note, level="warning")
    for note in advice.on_upstream(project, config.read_from):
        yield Finding("target-behind", note, level="warning")
    attributes = trees.read_file(project.git, tip.tree, ".gitattributes") or b""
    if b"filter=lfs" in attributes and not shutil.which("git-lfs"):
        fix = "Install it, then run `git lfs install`."
        yield Finding("lfs-missing", "The project uses Git LFS, which is not installed.", fix)
    yield from _checks(project, config, tip)
    receipts = Receipts(receipts_folder(project, config))
    deque(receipts.every(), maxlen=0)  # reading them fills `rejected`
    for cause in receipts.rejected.values():
        yield Finding("receipt-ignored", cause, "`cl receipts gc` removes it.", "warning")


def _checks(project: Project, config: Config, tip: Commit) -> Iterator[Finding]:
    """Judged in a scratch that is set up as for a real run, so that its own environment counts."""
    setup = [stage.key for stage in stages.stages_of(project, config, tip.tree)]
    with scratch.borrowed(project, config, setup, scratch.pool_size(config)) as worktree:
        output = Output()
        try:
            stages.hold(worktree, config, tip.tree, tip.id, parts.whole(project, tip.tree), output)
        except stages.SetupFailed as failure:
            log = project.state / "doctor.log"
            log.write_bytes(redactor_for(project, config)(output.text()).encode())
            yield Finding("setup-failed", f"In a scratch, {failure.cause}.", f"Its log is {log}.")
            return
        yield from (_of_check(project, config, name, tip, worktree.path) for name in config.checks)


def _of_check(project: Project, config: Config, name: str, tip: Commit, worktree: Path) -> Finding:
    if fault := keys.key_of(project, config, name, tip.tree, tip.id).fault:
        return Finding("check-cannot-run", f"{name} cannot run: {fault}.", f"Correct it in {kinds.CONFIG_FILE}.")
    env = environment.of_check(config.checks[name]).environment()
    for command in kinds.commands_of(config.checks[name]):
        if trap := editable.find_trap(command, worktree, env, checkout.roots(project, config)):
            fix = f"{editable.FIX}."
            return Finding("editable-install", f"{name} would not see the tree under proof: {trap}.", fix)
    return Finding("check", f"{name} sees the tree under proof: no editable install points elsewhere.", level="ok")


CHECKS = (_identity, _configuration)
