"""What the guard needs of the target's changeloop.yaml, noted until the target moves."""

import os
from contextlib import suppress
from pathlib import Path

from changeloop import __version__
from changeloop.errors import Invalid
from changeloop.store import records, work
from changeloop.store.project import Project
from changeloop.store.records import Json

_OWNER = "_guard"


def policy_of(project: Project, target: str | None) -> Json:
    """With no target named, that of the main checkout's branch."""
    topic, stamp = records.digest(target)[:16], _stamp(project, target)
    note = work.recall(project, _OWNER, topic)
    if note.get("stamp") != stamp:
        note = {"stamp": stamp, **_read(project, target)}
        with suppress(OSError):  # a note is never worth a failure
            work.note(project, _OWNER, topic, note)
    return note


def _stamp(project: Project, target: str | None) -> str:
    """Changes whenever the branch does, in any of the forms in which git keeps refs."""
    head = _text(project.common / "HEAD")
    ref = f"refs/heads/{target}" if target else head.removeprefix("ref: ").strip()
    packed = os.stat(project.common / "packed-refs") if (project.common / "packed-refs").exists() else None
    stored = (_text(project.common / ref), _text(project.common / "reftable/tables.list"))
    return records.digest(__version__, str(project.home), ref, stored, packed and (packed.st_ino, packed.st_mtime_ns))


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def _read(project: Project, target: str | None) -> Json:
    from changeloop.contract.config import config_in, receipts_folder, sandboxes_folder
    from changeloop.git import refs

    branch = target or refs.current_branch(project.git) or ""
    tip = (target and refs.tip(project.git, refs.branch_ref(target))) or refs.commit_at(project.git, "HEAD")
    try:
        config = config_in(project, tip.tree) if tip else None
    except Invalid as error:
        return {"target": branch, "fault": f"the policy on {branch or 'HEAD'} is not valid. {error.message}"}
    if not config:
        return {"target": branch}
    levels = (config.acceptance.low, config.acceptance.medium, config.acceptance.high)
    return {
        "target": branch,
        "rules": config.guard,
        "redact": config.redact,
        "env": [name for check in config.checks.values() for name in check.env],
        "receipts": str(receipts_folder(project, config)),
        "sandboxes": str(sandboxes_folder(project, config)),
        "lands_by_policy": set(levels) == {"none"},
    }
