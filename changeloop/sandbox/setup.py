"""The project's setup: what it depends on, and running it in a worktree."""

from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.contract import kinds, patterns
from changeloop.contract.config import redactor_for
from changeloop.errors import Refusal
from changeloop.git import index
from changeloop.sandbox import copies, shell
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import locks, records, work
from changeloop.store.files import bounded, tail_of
from changeloop.store.project import Project
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def inputs_of(config: "Config") -> list[str]:
    if not config.setup.run:
        return []
    return list(kinds.DEPENDENCY_MANIFESTS) if config.setup.inputs is None else config.setup.inputs


def key_parts(project: Project, config: "Config", tree: str) -> Json:
    return {
        "setup": records.digest(config.setup),
        "setup inputs": patterns.digest_matches(project, tree, inputs_of(config))[0],
        "copies": records.digest(copies.digests(project, config)),
    }


def run(config: "Config", worktree: Path, log: Path) -> str:
    """Run the setup command. Says what went wrong, if anything did."""
    if not config.setup.run:
        return ""
    ending = shell.run(config.setup.run, worktree, shell.environment(), log, config.setup.timeout)
    return f"setup failed: {ending.mishap or f'it exited with {ending.code}'}" if ending.code != 0 else ""


def is_due(project: Project, sandbox: Sandbox, config: "Config", tree: str) -> bool:
    if not config.setup.run and not copies.digests(project, config):
        return False
    return work.recall(project, sandbox.change, "setup").get("key") != key_parts(project, config, tree)


def prepare(project: Project, sandbox: Sandbox, config: "Config", tree: str) -> None:
    """Set a sandbox up, and note what that made, since cl may later delete only what it put there."""
    log = work.folder(project, sandbox.change) / "setup.log"
    with locks.brief(project.lock_file(f"setup-{sandbox.change}")):
        last = put_there(project, sandbox)
        sources = copies.digests(project, config)
        fresh = [path for path in sources if _is_ours(sandbox.path / path, last["copied"].get(path))]
        copied = last["copied"] | {path: sources[path] for path in copies.bring(project, fresh, sandbox.path)}
        before = set(index.ignored(sandbox.git))
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
        if config.setup.run:
            project.progress.note("Setting the sandbox up.")
        try:
            failure = run(config, sandbox.path, log)
        finally:
            log.write_bytes(redactor_for(config)(bounded(log)).encode())
        made = sorted({*last["made"], *(set(index.ignored(sandbox.git)) - before)})
        key = None if failure else key_parts(project, config, tree)
        work.note(project, sandbox.change, "setup", {"key": key, "made": made, "copied": copied})
    if failure:
        raise Refusal(
            "setup-failed",
            f"In the sandbox {sandbox.path}, {failure}. The sandbox is kept.\n{tail_of(log)}",
            f"Mend the cause; the whole log is {log}. `cl prove {sandbox.change}` then runs the setup again.",
        )


def put_there(project: Project, sandbox: Sandbox) -> Json:
    """The paths that setup `made` in a sandbox, and the files that it `copied`, with their digests."""
    return work.recall(project, sandbox.change, "setup") or {"made": [], "copied": {}}


def _is_ours(path: Path, copied_digest: str | None) -> bool:
    return not path.is_symlink() and (not path.exists() or (path.is_file() and copies.digest_of(path) == copied_digest))
