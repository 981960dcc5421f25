"""The setup command: what decides its result beside the tree, and running it."""

from pathlib import Path

from changeloop.contract import patterns
from changeloop.contract.schema import Config
from changeloop.sandbox import copies, environment, shell
from changeloop.sandbox.output import Output
from changeloop.store import records
from changeloop.store.project import Project


def settings_digest(config: Config) -> str:
    return records.digest(config.setup, environment.of_setup(config).digests() if config.setup.run else {})


def copies_digest(project: Project, config: Config, tree: str) -> str:
    """A file is copied only into a tree that ignores it."""
    copied = copies.digests(project, config)
    return records.digest(copied, copied and patterns.digest_matches(project, tree, [".gitignore"])[0])


def run(config: Config, command: str | list[str], worktree: Path, log: Output) -> str:
    """Run the setup command, or a stage of it. Says what went wrong, if anything did."""
    ending = shell.run(command, worktree, environment.of_setup(config).environment(), log, config.setup.timeout)
    return f"setup failed: {ending.mishap or f'it exited with {ending.code}'}" if ending.code != 0 else ""
