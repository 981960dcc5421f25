"""`cl spec validate` and `cl spec preview`, for an open change or on a plain OpenSpec folder."""

import difflib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.change import registry
from changeloop.change.position import position_of
from changeloop.contract import kinds
from changeloop.contract.reading import scenario_edits
from changeloop.contract.spec_files import SpecFiles
from changeloop.contract.validation import read_claims
from changeloop.errors import Invalid, Problem, Refusal, did_you_mean
from changeloop.git import trees
from changeloop.openspec.merge import ScenarioEdit, merge
from changeloop.openspec.validate import Verdict, validate_change, validate_spec
from changeloop.store import files
from changeloop.store.project import Project


class _Source(NamedTuple):
    change: Mapping[str, bytes]
    specs: Mapping[str, bytes]
    base: Mapping[str, bytes] | None
    edits: list[ScenarioEdit]
    needs_deltas: bool  # OpenSpec demands them, and cl does not
    is_archived: bool


class ValidatedItem(NamedTuple):
    kind: str
    id: str
    valid: bool
    errors: list[Problem]
    warnings: list[Problem]


class Validation(NamedTuple):
    items: list[ValidatedItem]


class Preview(NamedTuple):
    change: str
    files: list[str]
    out: str | None
    diff: str
    warnings: list[Problem]


def validate(start: Path, name: str | None, *, strict: bool) -> Validation:
    items, problems = [], []
    for kind, item, verdict in _verdicts(start, name):
        blocking = verdict.errors + verdict.warnings if strict else verdict.errors
        items.append(ValidatedItem(kind, item, not blocking, verdict.errors, verdict.warnings))
        problems += blocking
    if problems:
        raise Invalid.of("invalid-spec", problems).showing(Validation(items))
    return Validation(items)


def preview(start: Path, change_id: str | None, out: Path | None) -> Preview:
    change_id = change_id or registry.load(Project(start), None).id
    source = _source(start, change_id)
    merged = merge(change_id, source.change, source.specs, base=source.base, edits=source.edits)
    if merged.errors:
        raise Invalid.of("invalid-spec", [*merged.errors, *merged.conflicts])
    if merged.conflicts:
        message = f"{change_id} conflicts with its target's specs."
        raise Refusal("conflict", message, f"Run `cl change sync {change_id}`.", merged.conflicts)
    if source.is_archived:
        message = f"{kinds.archive_folder(change_id)} exists already."
        raise Refusal("archive-taken", message, "Give the change another id.")
    if out:
        _write_tree(out, {**source.specs, **merged.specs})
    diff = "".join(_diff(path, source.specs.get(path), content) for path, content in merged.specs.items())
    return Preview(change_id, list(merged.specs), str(out) if out else None, diff, merged.warnings)


def _verdicts(start: Path, name: str | None) -> Iterator[tuple[str, str, Verdict]]:
    if name and (not _is_spec(start, name) or _open_change(start, name)):
        yield "change", name, _verdict(name, _source(start, name))
        return
    root = _root(start)
    specs = _specs_in(root / kinds.SPECS)
    for path, content in specs.items():
        if path.endswith("/spec.md") and "/." not in f"/{path}" and name in (None, path.removesuffix("/spec.md")):
            yield "spec", path.removesuffix("/spec.md"), validate_spec(path, content)
    if not name:
        for change_id in _change_ids(root):
            yield "change", change_id, _verdict(change_id, _from_folder(root, change_id, specs))


def _verdict(change_id: str, source: _Source) -> Verdict:
    return validate_change(
        change_id, source.change, source.specs, base=source.base, edits=source.edits, require_deltas=source.needs_deltas
    )


def _source(start: Path, change_id: str) -> _Source:
    if project := _open_change(start, change_id):
        position = position_of(project, registry.load_open(project, change_id))
        git, archive = project.git, kinds.archive_folder(change_id)
        change = trees.read_folder(git, position.tree, kinds.contract_folder(change_id))
        specs, base = (SpecFiles(git, commit.tree).read() for commit in (position.target, position.base))
        is_archived = bool(trees.ids_at(git, position.target.tree, [archive]))
        return _Source(change, specs, base, scenario_edits(position.contract.declared), False, is_archived)
    root = _root(start)
    if change_id not in (known := _change_ids(root)):
        fix = did_you_mean(change_id, known) if known else f"{root / kinds.CHANGES} contains no change."
        raise Invalid("unknown-change", f"There is no change `{change_id}`.", fix)
    return _from_folder(root, change_id, _specs_in(root / kinds.SPECS))


def _from_folder(root: Path, change_id: str, specs: Mapping[str, bytes]) -> _Source:
    change = files.contents_of(root / kinds.contract_folder(change_id))
    edits = []
    with suppress(Invalid):  # `cl change validate` judges the claims
        edits = scenario_edits(read_claims("claims.yaml", change.get("claims.yaml", b""))[0])
    is_ours = "claims.yaml" in change and (root / kinds.CONFIG_FILE).exists()
    return _Source(change, specs, None, edits, not is_ours, (root / kinds.archive_folder(change_id)).exists())


def _open_change(start: Path, change_id: str) -> Project | None:
    with suppress(Refusal):
        project = Project(start)
        change = registry.find(project, change_id)
        return project if change and change.phase == "open" else None
    return None


def _is_spec(start: Path, name: str) -> bool:
    with suppress(Invalid):
        root = _root(start)
        return name not in _change_ids(root) and (root / kinds.SPECS / name / "spec.md").is_file()
    return False


def _root(start: Path) -> Path:
    for folder in (start, *start.parents):
        if (folder / "openspec").is_dir():
            return folder
    message = f"There is no openspec folder in {start} or above it."
    raise Invalid("no-openspec", message, "Go to your project, or run `cl init`.")


def _specs_in(folder: Path, above: tuple[Path, ...] = ()) -> dict[str, bytes]:
    """Links are followed, but not in circles."""
    if not folder.is_dir() or folder.resolve() in above:
        return {}
    found = {}
    for child in sorted(folder.iterdir()):
        if child.is_file():
            found[child.name] = child.read_bytes()
        for name, content in _specs_in(child, (*above, folder.resolve())).items():
            found[f"{child.name}/{name}"] = content
    return found


def _change_ids(root: Path) -> list[str]:
    folders = (path.name for path in (root / kinds.CHANGES).glob("*") if path.is_dir())
    return sorted(name for name in folders if name != "archive" and not name.startswith("."))


def _write_tree(out: Path, specs: Mapping[str, bytes | None]) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise Invalid("out-taken", f"{out} is not an empty folder.", "Give `--out` a new or empty one.")
    out.mkdir(parents=True, exist_ok=True)
    for path, content in specs.items():
        if content is not None:
            files.write_atomically(out / path, content)


def _diff(path: str, old: bytes | None, new: bytes | None) -> str:
    before, after = ((side or b"").decode(errors="replace").splitlines() for side in (old, new))
    lines = difflib.unified_diff(before, after, f"a/{kinds.SPECS}/{path}", f"b/{kinds.SPECS}/{path}", lineterm="")
    return "".join(f"{line}\n" for line in lines)
