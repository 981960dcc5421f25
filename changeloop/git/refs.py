"""Refs and commits, always under their full names: a tag can shadow a branch."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from changeloop.errors import Refusal
from changeloop.git.process import Git

_OWN_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "changeloop"), ("EMAIL", "changeloop@invalid"))
}

_ESCAPE_CODES = r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)"
_CONTROLS = r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]"
_STRAY_BREAKS = r"[\r\v\f\x85\u2028\u2029]"


class Commit(NamedTuple):
    id: str
    tree: str


def branch_ref(name: str) -> str:
    return f"refs/heads/{name}"


def resolve(git: Git, name: str) -> str | None:
    return git.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", name).text or None


def commit_at(git: Git, name: str) -> Commit | None:
    commit = resolve(git, f"{name}^{{commit}}")
    return Commit(commit, git.run("rev-parse", f"{commit}^{{tree}}")) if commit else None


def start_tips(git: Git, *refs: str) -> Callable[[], dict[str, Commit]]:
    """Look branches up while the caller does something else. The answer has those that exist."""
    call = git.start("for-each-ref", "--format=%(refname) %(objectname) %(tree)", *refs)

    def finish() -> dict[str, Commit]:
        rows = (line.split(" ") for line in call.succeed().text.split("\n") if line)
        return {ref: Commit(commit, tree) for ref, commit, tree in rows}

    return finish


def tip(git: Git, ref: str) -> Commit | None:
    return start_tips(git, ref)().get(ref)


def current_branch(git: Git) -> str | None:
    ref = git.attempt("symbolic-ref", "--quiet", "HEAD").text
    return ref.removeprefix("refs/heads/") if ref else None


def merge_base(git: Git, one: str, other: str) -> Commit | None:
    found = git.attempt("merge-base", one, other).text
    return commit_at(git, found) if found else None


def contains(git: Git, tip: str, commit: str) -> bool:
    return git.attempt("merge-base", "--is-ancestor", commit, tip).code == 0


def swap(git: Git, ref: str, old: str, new: str, reason: str) -> None:
    """Move a ref only if it still is at `old`."""
    git.run("update-ref", "-m", reason, ref, new, old)


def identity(git: Git) -> str:
    """The user's name and address, as a commit would carry them."""
    strict = git.using("user.useConfigOnly=true")
    author, committer = (strict.attempt("var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER"))
    if author.code or committer.code:
        raise Refusal(
            "no-identity",
            "git has no identity to commit with: user.name or user.email is not set.",
            'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
            command='git config --global user.name "Your Name"',
        )
    return committer.text.rsplit(" ", 2)[0]


def authors(git: Git, start: str, end: str) -> list[tuple[str, str]]:
    """The name and address of who wrote each commit after `start`, oldest first. Merges do not count."""
    if start == end:
        return []
    flags = ("--reverse", "--no-merges", "--no-commit-header", "--format=%an%x00%ae")
    rows = git.run("rev-list", *flags, f"{start}..{end}", "--")
    return [(name, address) for name, _, address in (row.partition("\0") for row in rows.split("\n") if row)]


def co_authors(git: Git, start: str, end: str) -> list[tuple[str, str]]:
    """Those whom the commits after `start` name in a `Co-authored-by` trailer, oldest first."""
    if start == end:
        return []
    trailers = "--format=%(trailers:key=Co-authored-by,valueonly,unfold)"
    lines = git.run("rev-list", "--reverse", "--no-commit-header", trailers, f"{start}..{end}", "--").split("\n")
    named = (re.fullmatch(r"([^<>]*)<([^<>]+)>\s*", line) for line in lines)
    return [(person[1].strip(), person[2]) for person in named if person]


def without_controls(text: str) -> str:
    """`git log` passes a message to the terminal as it is. Newlines and tabs stay."""
    text = re.sub(_STRAY_BREAKS, " ", text.replace("\r\n", "\n"))
    return re.sub(f"{_ESCAPE_CODES}|{_CONTROLS}", "", text)


def commit(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit of the user's. `commit-tree` ignores commit.gpgsign, so it is passed on."""
    signing = ["-S"] if git.setting("commit.gpgsign", "bool") == "true" else []
    return _commit_tree(git, tree, parents, message, signing)


def working_commit(git: Git, tree: str, parents: Sequence[str], message: str = "Snapshot") -> str:
    """A commit for cl's own use, which needs no identity and never reaches a target."""
    return _commit_tree(git.using(**_OWN_IDENTITY), tree, parents, message, [])


def _commit_tree(git: Git, tree: str, parents: Sequence[str], message: str, flags: list[str]) -> str:
    lineage = (word for parent in dict.fromkeys(parents) for word in ("-p", parent))
    text = without_controls(message).encode(errors="replace")
    return git.using("i18n.commitEncoding=UTF-8").run("commit-tree", *flags, *lineage, tree, stdin=text)
