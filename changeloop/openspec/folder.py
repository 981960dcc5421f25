"""A change's folder: which files are deltas, and what is wrong before any spec is read."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.delta import Delta, parse_delta
from changeloop.openspec.delta_rules import delta_errors, delta_warnings
from changeloop.openspec.metadata import METADATA, Metadata, read_metadata
from changeloop.openspec.text import too_large, unreadable

Files = Mapping[str, bytes]  # of a change or of the main specs, by their paths within that folder


class Folder(NamedTuple):
    deltas: list[Delta]
    metadata: Metadata
    errors: list[Problem]
    warnings: list[Problem]


def change_file(change_id: str, path: str) -> str:
    return f"openspec/changes/{change_id}/{path}"


def under_specs(paths: Iterable[str]) -> list[str]:
    """The paths within the change's `specs/`, without dot-entries."""
    return sorted(path.removeprefix("specs/") for path in paths if path.startswith("specs/") and "/." not in path)


def touched_specs(paths: Iterable[str]) -> list[str]:
    """The paths within `openspec/specs/` that a change with these files merges into."""
    return [path for path in under_specs(paths) if path.endswith("/spec.md")]


def read_folder(change_id: str, change: Files) -> Folder:
    metadata = read_metadata(change_file(change_id, METADATA), change.get(METADATA))
    folder = Folder([], metadata, [*metadata.faults_of("skip_specs"), *_ignored_deltas(change_id, change)], [])
    if "skip_specs" in metadata.switches and (paths := under_specs(change)):
        fix = f"Delete the files under specs/, or take skip_specs out of {METADATA}."
        file = change_file(change_id, f"specs/{paths[0]}")
        folder.errors.append(Problem(file, 1, "the change sets skip_specs, yet has files under specs/", fix))
    for path in touched_specs(change):
        file, content = change_file(change_id, f"specs/{path}"), change[f"specs/{path}"]
        if problems := unreadable(file, content):
            folder.errors.extend(problems)
            continue
        delta = parse_delta(path, file, content)
        folder.deltas.append(delta)
        folder.errors.extend(delta_errors(delta))
        folder.warnings.extend(delta_warnings(delta))
    return folder


def _ignored_deltas(change_id: str, change: Files) -> Iterator[Problem]:
    for path in under_specs(change):
        if path.endswith("/spec.md") or not path.lower().endswith(".md"):
            continue
        file, content = change_file(change_id, f"specs/{path}"), change[f"specs/{path}"]
        if too_large(content):
            yield from unreadable(file, content)
        elif path == "spec.md" or any(section.operation for section in parse_delta(path, file, content).sections):
            capability = "CAPABILITY" if path == "spec.md" else path.rpartition("/")[0] or path[:-3]
            fix = f"Move its requirements to specs/{capability}/spec.md."
            yield Problem(file, 1, "a delta at this path would never be merged", fix)
