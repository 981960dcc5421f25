"""Finds the repository's file behind the name that a runner gives it."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from changeloop.contract import kinds
from changeloop.proof.reports import Run

SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
MODULE = re.compile(r"\.(py|java|kt|scala|groovy)$")
_TITLE = re.compile(r"""\b(?:test|it|describe|suite|tape|skip|todo)\(\s*(['"`])((?:\\.|(?!\1)[^\\\n])*)\1""")


class Mention(NamedTuple):
    """A test whose file the report gives only in part."""

    files: Sequence[str]  # those it may be in
    spelling: str  # the path or dotted name in the report
    test: str


class Sources:
    """The tracked files of one run."""

    def __init__(self, run: Run) -> None:
        self.files = frozenset(run.files)
        self._root = run.root
        self._prefixes = (f"{run.root.resolve()}/", f"{run.root}/")
        self._texts: dict[str, str] = {}

    def text(self, file: str) -> str:
        if file not in self._texts:
            try:
                self._texts[file] = (self._root / file).read_text("utf-8", "replace") if file in self.files else ""
            except OSError:
                self._texts[file] = ""
        return self._texts[file]

    def relative(self, path: str) -> str:
        """A path or `file:` URL, without the worktree's own location."""
        path = posixpath.normpath(unquote(urlsplit(path).path) if path.startswith("file:") else path) if path else ""
        return next((path.removeprefix(prefix) for prefix in self._prefixes if path.startswith(prefix)), path)

    def matches(self, path: str) -> list[str]:
        """The files that a path may mean, seen from any folder, the shallowest first."""
        tail = self.relative(path)
        if path.startswith(("/", "file:")):
            return [tail] if tail in self.files else []
        tail = re.sub(r"^(\.\./)+", "", tail)
        return [file for file in self._by_name.get(posixpath.basename(tail), ()) if f"/{file}".endswith(f"/{tail}")]

    def locate(self, path: str) -> str:
        return next(iter(self.matches(path)), self.relative(path))

    def modules(self, name: str) -> list[str]:
        """The files that a dotted name may mean, the shallowest first."""
        files = self._by_last_word.get(name.rpartition(".")[2], ())
        return [file for file in files if _spells(MODULE.sub("", file), name)]

    def below_root(self, name: str) -> str:
        """Under a parent folder's configuration, pytest starts each dotted name with the worktree's own folders."""
        return next((name.removeprefix(lead) for lead in self._dotted_roots if name.startswith(lead)), name)

    def choose(self, mentions: Sequence[Mention]) -> list[str]:
        """The likeliest file for each test.

        Reports do not say in which folder the runner stood. A file that holds the test's name wins, then the one
        whose folder explains the most tests, then the shallowest.
        """
        votes = Counter(_seen_from(file, mention) for mention in mentions for file in mention.files)

        def likeliest(mention: Mention) -> str:
            if len(mention.files) < 2:
                return "".join(mention.files)
            return max(
                mention.files, key=lambda file: (mention.test in self.text(file), votes[_seen_from(file, mention)])
            )

        return [likeliest(mention) for mention in mentions]

    def script_with(self, titles: Sequence[str]) -> str:
        """The one JavaScript test file that spells out these nested titles, for runners that name no file."""
        found: set[str] = set()
        for title in titles:
            holders = set(self._by_title.get(title, ()))
            found = found & holders or found or holders
        return found.pop() if len(found) == 1 else ""

    @cached_property
    def _dotted_roots(self) -> list[str]:
        parts = self._root.resolve().parts
        tails = (parts[start:] for start in range(1, len(parts)))
        folders = {folder for file in self.files for folder in file.split("/")[:-1]}
        return [".".join(tail) + "." for tail in tails if not folders.issuperset(tail)]  # else it may be a package

    @cached_property
    def _by_title(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for file in kinds.test_files(None, filter(SCRIPT.search, self.files)):
            for _, title in set(_TITLE.findall(self.text(file))):
                index[re.sub(r"\\(.)", r"\1", title)].append(file)
        return index

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for file in sorted(self.files, key=lambda file: (file.count("/"), file)):
            index[posixpath.basename(file)].append(file)
        return index

    @cached_property
    def _by_last_word(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name, files in self._by_name.items():
            if "." in name:
                index[MODULE.sub("", name).rpartition(".")[2]].extend(files)
        return index


def _spells(path: str, dotted: str) -> bool:
    """Whether the path ends in the dotted name. Folders may hold dots of their own."""
    tail = f"/{path}"[-len(dotted) - 1 :]
    return tail.startswith("/") and tail[1:].replace("/", ".") == dotted


def line_in(file: str, trace: str) -> int | None:
    """The first line of the file that a stack trace names, however much of the path it gives."""
    name = re.escape(posixpath.basename(file))
    for path, line in (
        re.findall(rf"""(?<![^\s("'])((?:[^\s("']*/)?{name})(?::|", line )(\d+)""", trace) if file else ()
    ):
        shown = "/" + unquote(path).removeprefix("./")
        if shown.endswith(f"/{file}") or f"/{file}".endswith(shown):
            return int(line)
    return None


def _seen_from(file: str, mention: Mention) -> str:
    stem = file if file.endswith(mention.spelling) else MODULE.sub("", file)
    return stem[: max(0, len(stem) - len(mention.spelling))]
