"""A setup that spells out its packages does not follow the manifest, so the checks would run on the old ones."""

import re
from collections.abc import Iterator
from functools import partial

from changeloop.contract import dependencies, kinds
from changeloop.errors import listing
from changeloop.proof.comparisons.texts import texts_of
from changeloop.proof.findings import Finding
from changeloop.proof.subject import Subject
from changeloop.store import records
from changeloop.store.project import Project

_FOLLOWS_THE_MANIFEST = (
    r"pip install\b[^\n;&|]*\s(-e|--editable|-r pyproject\.toml)\b|\b(uv sync|poetry install|pdm|pipenv)\b"
)


def findings_of(project: Project, subject: Subject) -> Iterator[Finding]:
    edited = [path for path in subject.diff if path.rpartition("/")[2] in ("pyproject.toml", "Pipfile")]
    script = kinds.command_text(subject.config.setup.run or "")
    if not edited or "pip install" not in script or re.search(_FOLLOWS_THE_MANIFEST, script):
        return

    named = set(re.findall(r"(?<=[\s'\"])[\w.-]+", script.lower()))
    for path in edited:
        changed = project.cache.remember(
            ("changed packages", subject.diff[path]), partial(_changed, project, subject, path)
        )
        if names := [name for name in changed if name in named]:
            message = (
                f"{path} changes {listing(names)}, but `setup.run` names its own version, so the checks ran on that."
            )
            fix = "Make the setup install from the manifest, or a person edits it on the target and waives this."
            yield Finding("setup-outdated", path, message, fix, True, path, records.digest(subject.diff[path]))


def _changed(project: Project, subject: Subject, path: str) -> list[str]:
    old, new = (texts_of(project, tree, [path]).get(path, "") for tree in (subject.base.tree, subject.tree))
    return dependencies.dropped_or_changed(old, new)
