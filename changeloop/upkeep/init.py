"""`cl init`: a first changeloop.yaml, an openspec folder and the ignore lines. What exists is kept."""

import os
from pathlib import Path

from changeloop.change import steps
from changeloop.contract import detect, kinds
from changeloop.contract.validation import read_config
from changeloop.errors import Invalid, Refusal
from changeloop.git import index, refs
from changeloop.git.process import Git, nul_joined
from changeloop.store import files
from changeloop.store.project import Project
from changeloop.store.records import Json

_OPENSPEC = {
    "openspec/config.yaml": b"schema: spec-driven\n",
    f"{kinds.SPECS}/.gitkeep": b"",
    f"{kinds.ARCHIVE}/.gitkeep": b"",
}
_HEADING = b"# Made by changeloop's setup and checks"
_RECEIPT_FOLDERS = ("receipts", ".receipts", ".changeloop-receipts")


def init(project: Project, *, commit: bool) -> Json:
    if not project.here:
        raise Refusal(
            "no-checkout", "There are no files here to look at.", "Run this in a checkout of the branch to land on."
        )
    root, git = project.here, project.git_here
    branch = refs.current_branch(git)
    if commit:
        if not branch:
            raise Refusal(
                "detached-head", "HEAD is detached, so there is no branch to commit on.", "Run `git switch BRANCH`."
            )
        refs.identity(git)
    guess = detect.detect(root, git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    new = _new_files(root, git, guess)
    ours = sorted(
        {*new, kinds.CONFIG_FILE, *(path for path in (".gitignore", *_OPENSPEC) if _is_from_init(root, path))}
    )
    if commit and ".gitignore" in ours and not _is_from_init(root, ".gitignore") and _has_edits(git, ".gitignore"):
        ours.remove(".gitignore")
        project.tell("Commit .gitignore yourself: it holds edits of yours, beside the lines that the sandboxes need.")
    before = {path: (root / path).read_bytes() if (root / path).exists() else None for path in new}
    try:
        for path, content in new.items():
            files.write_atomically((root / path).resolve(), content)
        committed = _commit(git, ours) if commit else []
    except BaseException:
        _put_back(root, before)
        raise
    step = steps.step("agent", "Start a change.", 'cl change new ID --why "..."')
    if not commit and index.is_dirty(git, kinds.CONFIG_FILE):
        step = steps.step(
            "human", "Read changeloop.yaml. It counts once it is committed.", "cl init --commit", first="Commit it"
        )
    is_new = kinds.CONFIG_FILE in new
    return {
        "ecosystems": [ecosystem.name for ecosystem in guess.ecosystems] if is_new else [],
        "written": list(new),
        "kept": [] if is_new else [kinds.CONFIG_FILE],
        "committed": committed,
        "target": branch,
        "unknown": guess.unknown if is_new else [],
        "next": step,
    }


def _new_files(root: Path, git: Git, guess: detect.Guess) -> dict[str, bytes]:
    new = {}
    if (root / kinds.CONFIG_FILE).exists():
        config = (root / kinds.CONFIG_FILE).read_bytes()
    else:
        free = next(
            (name for name in _RECEIPT_FOLDERS if not os.path.lexists(root / name)), f"receipts-{os.urandom(2).hex()}"
        )
        config = new[kinds.CONFIG_FILE] = detect.render(guess, receipts=None if free == "receipts" else free).encode()
    receipts = read_config(config)["receipts"]
    if not (root / "openspec").exists():
        new |= _OPENSPEC
    elif not (root / "openspec").is_dir():
        raise Invalid("openspec-taken", f"{root / 'openspec'} is a file, where the contracts must go.", "Rename it.")
    inside = (root / receipts).resolve().is_relative_to(root)
    if ignore := _with_ignore_lines(root, git, [*guess.ignore, *([f"/{receipts.strip('/')}/"] if inside else [])]):
        new[".gitignore"] = ignore
    return new


def _with_ignore_lines(root: Path, git: Git, wanted: list[str]) -> bytes | None:
    samples = {line.lstrip("/").replace("*", "x") + ("x" if line.endswith("/") else ""): line for line in wanted}
    asking = git.using("core.excludesFile=").start("check-ignore", "--no-index", "-z", "--stdin")
    covered = os.fsdecode(asking.wait(nul_joined(samples)).out).split("\0")
    old = (root / ".gitignore").read_bytes() if (root / ".gitignore").exists() else b""
    missing = [
        line for sample, line in samples.items() if sample not in covered and line.encode() not in old.splitlines()
    ]
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    gap = [] if not old else [b""] if old.endswith(b"\n") else [b"", b""]
    return old + newline.join([*gap, _HEADING, *map(os.fsencode, missing), b""]) if missing else None


def _is_from_init(root: Path, path: str) -> bool:
    """Whether an earlier `cl init`, without `--commit`, wrote it."""
    content = (root / path).read_bytes() if (root / path).is_file() else None
    return content is not None and (_HEADING in content or content == _OPENSPEC.get(path))


def _has_edits(git: Git, path: str) -> bool:
    return bool(git.fields("ls-files", "-z", "--", path)) and index.is_dirty(git, path)


def _commit(git: Git, paths: list[str]) -> list[str]:
    """Only these paths: whatever else the user has staged stays staged."""
    tracked = git.fields("ls-files", "-z", "--", *paths)
    changed = [path for path in paths if path not in tracked or index.is_dirty(git, path)]
    if not changed:
        return []
    untracked = [path for path in changed if path not in tracked]
    if untracked:
        git.run("add", "--force", "--intent-to-add", "--", *untracked)
    try:
        git.run("commit", "--quiet", "--only", "--no-verify", "--message", "Set up changeloop", "--", *changed)
    except Refusal:
        index.forget(git, untracked)
        raise
    return changed


def _put_back(root: Path, before: dict[str, bytes | None]) -> None:
    for path, content in before.items():
        if content is None:
            (root / path).unlink(missing_ok=True)
        else:
            files.write_atomically((root / path).resolve(), content)
    files.remove_empty_folders(root, before)
