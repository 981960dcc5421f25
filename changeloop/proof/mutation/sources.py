"""The code that a change edits, and the mutants of it."""

import codecs
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import get_args

from changeloop.contract import kinds, patterns
from changeloop.proof.hunks import ChangedFile, Hunk
from changeloop.proof.mutation import python, script
from changeloop.proof.mutation.mutant import Edit, Kind, Mutant
from changeloop.proof.syntax.endings import SCRIPTS
from changeloop.proof.trial import Trial

_NOT_CODE = (
    *(*kinds.DEPENDENCY_MANIFESTS, f"/{kinds.CONFIG_FILE}", ".gitignore", ".gitattributes", ".gitmodules"),
    *("*.pyi", "*.d.ts", "py.typed", "/.github/"),
)
_COMMENTS = {
    **dict.fromkeys((".py", ".rb", ".sh", ".yaml", ".yml", ".toml"), b"#"),
    **dict.fromkeys((*SCRIPTS, ".go", ".rs", ".java", ".kt", ".c", ".h", ".cpp"), b"//"),
}
_LARGEST_PARSED = 1 << 20


def changed_code(trial: Trial) -> list[ChangedFile]:
    changed = {file.path: file for file in trial.files(trial.options["paths"]) if file.new is not None}
    others = {*kinds.test_files(trial.job.config.tests, changed), *patterns.select(_NOT_CODE, changed)}
    return [changed[path] for path in kinds.not_prose(changed) if path not in others]


def hunks_that_matter(file: ChangedFile) -> Iterator[Hunk]:
    """Without those that edit only comments, documentation, types, imports, logging or layout."""
    whole = _behaviour(file.path, file.new)
    for hunk in file.hunks:
        if _code_lines(file, hunk.removed) == _code_lines(file, hunk.added):
            continue
        if whole is None or _behaviour(file.path, file.without(hunk)) != whole:
            yield hunk


def edits_in_turn(files: list[ChangedFile]) -> list[tuple[ChangedFile, int, Edit]]:
    """Each with its line. Every changed line has its likeliest mistake tried before any has its second."""
    by_line: dict[tuple[str, int], list[tuple[ChangedFile, int, Edit]]] = defaultdict(list)
    for file in files:
        changed = {
            number
            for hunk in hunks_that_matter(file)
            for number in range(hunk.start + 1, hunk.start + len(hunk.added) + 1)
        }
        for edit in sorted(
            _edits(file) if changed else [], key=lambda edit: (get_args(Kind).index(edit.kind), edit.start)
        ):
            if (line := (file.new or b"").count(b"\n", 0, edit.start) + 1) in changed:
                by_line[file.path, line].append((file, line, edit))
    return [each for turn in zip_longest(*by_line.values()) for each in turn if each]


def mutant_of(file: ChangedFile, line: int, edit: Edit) -> Mutant:
    source = file.new or b""
    return Mutant(file.path, line, source[: edit.start] + edit.replacement + source[edit.end :])


def can_mutate(file: ChangedFile) -> bool:
    return _behaviour(file.path, file.new) is not None


def _edits(file: ChangedFile) -> Iterator[Edit]:
    source = (file.new or b"").removeprefix(codecs.BOM_UTF8)
    skipped = len(file.new or b"") - len(source)
    if can_mutate(file):
        for edit in python.edits(source) if file.path.endswith(".py") else script.edits(file.path, source):
            yield edit._replace(start=edit.start + skipped, end=edit.end + skipped)


def _behaviour(path: str, content: bytes | None) -> str | None:
    source = (content or b"").removeprefix(codecs.BOM_UTF8)
    if len(source) > _LARGEST_PARSED or not path.endswith((".py", *SCRIPTS)):
        return None
    try:
        return python.behaviour(source) if path.endswith(".py") else script.behaviour(path, source)
    except RecursionError:
        return None


def _code_lines(file: ChangedFile, lines: list[bytes]) -> list[bytes]:
    comment = _COMMENTS.get(PurePosixPath(file.path).suffix, ())
    return [line.rstrip() for line in lines if line.strip() and not line.lstrip().startswith(comment)]
