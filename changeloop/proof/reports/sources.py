"""Finds the repository's file behind the name that a runner gives it."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from changeloop.contract import kinds
from changeloop.proof.reports import Run

SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
MODULE = re.compile(r"\.(py|java|kt|scala|groovy)$")
_TITLE = re.compile(r"""\b(?:test|it|describe|suite|tape|skip|todo)\(\s*(['"`])((?:\\.|(?!\1)[^\\\n])*)\1""")
_WORD = re.compile(r"\w+")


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
        self.text = cache(self._read)
        self.found = cache(self._search)  # a file is searched once, however many tests ask
        self._by_tail = cache(self._index_by_tail)
        self._by_dotted_tail = cache(self._index_by_dotted_tail)

    def _read(self, file: str) -> str:
        try:
            return (self._root / file).read_text("utf-8", "replace") if file in self.files else ""
        except OSError:
            return ""

    def _search(self, pattern: re.Pattern[str], file: str) -> frozenset[str]:
        """What the pattern's last group matches in the file."""
        return frozenset(match[pattern.groups] for match in pattern.finditer(self.text(file)))

    def relative(self, path: str) -> str:
        """A path or `file:` URL, without the worktree's own location."""
        if path.startswith("file:"):
            path = unquote(urlsplit(path).path)
        path = path and posixpath.normpath(path)
        return next((path.removeprefix(prefix) for prefix in self._prefixes if path.startswith(prefix)), path)

    def matches(self, path: str) -> list[str]:
        """The files that a path may mean, seen from any folder, the shallowest first."""
        tail = self.relative(path)
        if path.startswith(("/", "file:")):
            return [tail] if tail in self.files else []
        tail = re.sub(r"^(\.\./)+", "", tail)
        return self._by_tail(posixpath.basename(tail)).get(tail, [])

    def locate(self, path: str) -> str:
        return next(iter(self.matches(path)), self.relative(path))

    def modules(self, name: str) -> list[str]:
        """The files that a dotted name may mean, the shallowest first."""
        return self._by_dotted_tail(name.rpartition(".")[2]).get(name, [])

    def below_root(self, name: str) -> str:
        """Under a parent folder's configuration, pytest starts each dotted name with the worktree's own folders."""
        return next((name.removeprefix(lead) for lead in self._dotted_roots if name.startswith(lead)), name)

    def choose(self, mentions: Sequence[Mention]) -> list[str]:
        """The likeliest file for each test.

        Reports do not say in which folder the runner stood. A file that contains the test's name wins, then the one
        whose folder explains the most tests, then the shallowest.
        """
        votes = Counter(_seen_from(file, mention) for mention in mentions for file in mention.files)

        def likeliest(mention: Mention) -> str:
            if len(mention.files) < 2:
                return "".join(mention.files)
            words = set(_WORD.findall(mention.test))

            def fit(file: str) -> tuple[bool, bool, int]:
                is_titled = mention.test in self.found(_TITLE, file)
                return is_titled, words <= self.found(_WORD, file), votes[_seen_from(file, mention)]

            return max(mention.files, key=fit)

        return [likeliest(mention) for mention in mentions]

    def script_with(self, titles: Sequence[str]) -> str:
        """The one JavaScript test file that spells out these nested titles, for runners that name no file."""
        found: set[str] = set()
        for title in titles:
            files = set(self._by_title.get(title, ()))
            found = found & files or found or files
        return min(found) if len(found) == 1 else ""

    def _index_by_tail(self, basename: str) -> dict[str, list[str]]:
        return _grouped((tail, file) for file in self._by_name.get(basename, ()) for tail in _tails(file))

    def _index_by_dotted_tail(self, last_word: str) -> dict[str, list[str]]:
        files = self._by_last_word.get(last_word, ())
        return _grouped((tail.replace("/", "."), file) for file in files for tail in _tails(MODULE.sub("", file)))

    @cached_property
    def _dotted_roots(self) -> list[str]:
        parts = self._root.resolve().parts
        tails = (parts[start:] for start in range(1, len(parts)))
        folders = {folder for file in self.files for folder in file.split("/")[:-1]}
        return [".".join(tail) + "." for tail in tails if not folders.issuperset(tail)]  # else it may be a package

    @cached_property
    def _by_title(self) -> dict[str, list[str]]:
        files = kinds.test_files(None, filter(SCRIPT.search, self.files))
        return _grouped((re.sub(r"\\(.)", r"\1", title), file) for file in files for title in self.found(_TITLE, file))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        shallowest_first = sorted(self.files, key=lambda file: (file.count("/"), file))
        return _grouped((posixpath.basename(file), file) for file in shallowest_first)

    @cached_property
    def _by_last_word(self) -> dict[str, list[str]]:
        named = ((name, file) for name, files in self._by_name.items() if "." in name for file in files)
        return _grouped((MODULE.sub("", name).rpartition(".")[2], file) for name, file in named)


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for key, file in pairs:
        index[key].append(file)
    return index


def _tails(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def line_in(file: str, trace: str) -> int | None:
    """The first line of the file that a stack trace names, however much of the path it gives."""
    if not file or not trace:
        return None
    name = re.escape(posixpath.basename(file))
    for path, line in re.findall(rf"""(?<![^\s("'])((?:[^\s("']*/)?{name})(?::|", line )(\d+)""", trace):
        shown = "/" + unquote(path).removeprefix("./")
        if shown.endswith(f"/{file}") or f"/{file}".endswith(shown):
            return int(line)
    return None


def _seen_from(file: str, mention: Mention) -> str:
    stem = file if file.endswith(mention.spelling) else MODULE.sub("", file)
    return stem[: max(0, len(stem) - len(mention.spelling))]
