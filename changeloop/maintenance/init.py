"""`cl init`: a first changeloop.yaml, an openspec folder and the ignore lines. What exists is kept."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from changeloop.change import adoption, steps
from changeloop.change.answers import Step
from changeloop.contract import detect, kinds, patterns
from changeloop.contract.schema import Config
from changeloop.contract.validation import read_config
from changeloop.errors import Invalid, Refusal
from changeloop.git import index, refs
from changeloop.git.process import Git, nul_joined
from changeloop.maintenance import baseline, spec_links
from changeloop.maintenance.baseline import Baseline
from changeloop.store import files
from changeloop.store.project import Project

_OPENSPEC = {
    "openspec/config.yaml": b"schema: spec-driven\n",
    f"{kinds.SPECS}/.gitkeep": b"",
    f"{kinds.ARCHIVE}/.gitkeep": b"",
}
_HEADING = b"# Made by changeloop's setup and checks"
_RECEIPT_FOLDERS = ("receipts", ".receipts", ".changeloop-receipts")
_ENV_FILES = (".env", ".env.local", ".env.test", ".env.test.local")  # not those for production

START = Step("agent", "Start a change.", 'cl change new ID --why "..."')
RECORD = Step(
    "agent",
    "Run the checks once, to see which tests are red already and to shorten the first proof. Then start a change.",
    "cl init --baseline",
)


class InitResult(NamedTuple):
    written: list[str]
    committed: list[str]
    target: str | None
    next: Step
    kept: Sequence[str] = ()
    ecosystems: Sequence[str] = ()
    unknown: Sequence[str] = ()
    copied: Sequence[str] = ()
    baseline: Baseline | None = None


def init(project: Project, *, commit: bool) -> InitResult:
    if not project.here:
        fix = "Run this in a checkout of the branch to land on."
        raise Refusal("no-checkout", "There are no files here to look at.", fix)
    root, git = project.here, project.git_here
    branch = refs.current_branch(git)
    if commit:
        if not branch:
            fix = "Run `git switch BRANCH`."
            raise Refusal("detached-head", "HEAD is detached, so there is no branch to commit on.", fix)
        refs.identity(git)
    adoption.refuse_linked_folder(root)
    paths = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    guess = _guess(git, root, paths)
    new = _new_files(root, git, guess)
    links = spec_links.wanted(paths)
    new_links = {} if (root / "openspec").exists() else links
    if new_links:
        del new[f"{kinds.SPECS}/.gitkeep"]
    earlier = [path for path in (".gitignore", *_OPENSPEC) if _is_from_init(root, path)]
    earlier += (link for link, folder in links.items() if _leads_to(root, link, folder))
    ours = sorted({*new, *new_links, kinds.CONFIG_FILE, *earlier})
    if commit and ".gitignore" in ours and not _is_from_init(root, ".gitignore") and _has_edits(git, ".gitignore"):
        ours.remove(".gitignore")
        project.progress.tell("Commit .gitignore yourself: it has your own edits as well as the lines that cl added.")
    before = {path: (root / path).read_bytes() if (root / path).exists() else None for path in [*new, *new_links]}
    try:
        _write(root, new, new_links)
        committed = _commit(git, ours, _subject(guess)) if commit else []
    except BaseException:
        _restore(root, before)
        raise
    for link, folder in links.items():
        _report_link(project, root, link, folder)
    step = RECORD if kinds.CONFIG_FILE in committed and any(each.check for each in guess.ecosystems) else START
    if not commit and index.is_dirty(git, kinds.CONFIG_FILE):
        why = "Read changeloop.yaml. It counts once it is committed."
        step = steps.for_person(why, ("Commit it", "cl init --commit"))
    result = InitResult([*new, *new_links], committed, branch, step)
    if kinds.CONFIG_FILE not in new:
        return result._replace(kept=[kinds.CONFIG_FILE])
    found = [ecosystem.name for ecosystem in guess.ecosystems]
    return result._replace(ecosystems=found, unknown=guess.unknown, copied=guess.copied)


def with_baseline(project: Project, result: InitResult) -> InitResult:
    if not result.target or result.next not in (START, RECORD):
        message, fix = "A baseline is of a branch on which changeloop.yaml is committed.", "On one, run `{command}`."
        raise Refusal("not-committed", message, fix, command="cl init --commit --baseline")
    recorded = baseline.record(project, result.target)
    if all(check.status == "pass" for check in recorded.checks):
        return result._replace(baseline=recorded, next=START)
    remedy = "Put those lines into changeloop.yaml, or commit a fix" if recorded.red else "Commit a fix"
    why = f"No change can be proven while a check does not pass on {result.target}. {remedy}."
    again = ("Commit changeloop.yaml, and run the checks again", "cl init --commit --baseline")
    return result._replace(baseline=recorded, next=steps.for_person(why, again))


def _guess(git: Git, root: Path, paths: Sequence[str]) -> detect.Guess:
    subjects = git.attempt("log", "-20", "--no-merges", "--no-show-signature", "--format=%s").text.splitlines()
    return detect.detect(root, paths, subjects)._replace(copied=_ignored_settings(git))


def _ignored_settings(git: Git) -> list[str]:
    ignored = (path for path in index.ignored(git) if not path.endswith("/"))  # `.env/` is a Python environment
    return patterns.select(_ENV_FILES, ignored)


def proposed_config(project: Project, tree: str) -> Config:
    """What `init` would write in a checkout of that tree."""
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        root = Path(folder, project.home.name)
        git = project.git_here.with_index(Path(folder, "index"))
        git.run("read-tree", tree)
        git.using(GIT_LFS_SKIP_SMUDGE="1").run("checkout-index", "--all", f"--prefix={root}/")
        guess = _guess(project.git_here, root, list(patterns.files_of(project, tree)))
    if not any(ecosystem.check for ecosystem in guess.ecosystems):
        message = " ".join(["cl cannot tell how to test this project.", *guess.unknown])
        raise Refusal(
            "no-config", message, "Run `{command}`, and name the command in changeloop.yaml.", command="cl init"
        )
    return read_config(detect.render(guess).encode())


def _write(root: Path, new: dict[str, bytes], links: dict[str, str]) -> None:
    for path, content in new.items():
        files.write_atomically((root / path).resolve(), content)
    for link, folder in links.items():
        (root / link).parent.mkdir(exist_ok=True)
        (root / link).symlink_to(spec_links.text_of(link, folder))


def _report_link(project: Project, root: Path, link: str, folder: str) -> None:
    if link == kinds.SPECS and os.path.lexists(root / link) and not _leads_to(root, link, folder):
        link = spec_links.named_link(folder)
    if _leads_to(root, link, folder):
        project.progress.tell(f"{link} is a link to {folder}, so Land merges deltas into those specs.")
        return
    command = f"mkdir -p {os.path.dirname(link)} && {shlex.join(['ln', '-s', spec_links.text_of(link, folder), link])}"
    advice = f"To use them, run `{command}` in {root}, and commit the link."
    project.progress.tell(f"The specs in {folder} are not used. {advice}")


def _leads_to(root: Path, link: str, folder: str) -> bool:
    return (root / link).is_symlink() and os.path.realpath(root / link) == os.path.realpath(root / folder)


def _new_files(root: Path, git: Git, guess: detect.Guess) -> dict[str, bytes]:
    new = {}
    if (root / kinds.CONFIG_FILE).exists():
        config = (root / kinds.CONFIG_FILE).read_bytes()
    else:
        unused = (name for name in _RECEIPT_FOLDERS if not os.path.lexists(root / name))
        free = next(unused, f"receipts-{os.urandom(2).hex()}")
        config = new[kinds.CONFIG_FILE] = detect.render(guess, receipts=None if free == "receipts" else free).encode()
    receipts = read_config(config).receipts
    if not (root / "openspec").exists():
        new |= _OPENSPEC
    elif not (root / "openspec").is_dir():
        raise Invalid("openspec-taken", f"{root / 'openspec'} is a file, where the contracts must go.", "Rename it.")
    wanted = list(guess.ignore)
    if (root / receipts).resolve().is_relative_to(root):
        wanted.append(f"/{receipts.strip('/')}/")
    if ignore := _with_ignore_lines(root, git, wanted):
        new[".gitignore"] = ignore
    return new


def _with_ignore_lines(root: Path, git: Git, wanted: list[str]) -> bytes | None:
    samples = {line.lstrip("/").replace("*", "x") + ("x" if line.endswith("/") else ""): line for line in wanted}
    asking = git.using("core.excludesFile=").start("check-ignore", "--no-index", "-z", "--stdin")
    covered = os.fsdecode(asking.wait(nul_joined(samples)).out).split("\0")
    old = (root / ".gitignore").read_bytes() if (root / ".gitignore").exists() else b""
    lines = [os.fsencode(line) for sample, line in samples.items() if sample not in covered]
    missing = [line for line in lines if line not in old.splitlines()]
    if not missing:
        return None
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    if old:
        old += newline if old.endswith(b"\n") else newline * 2
    return old + newline.join([_HEADING, *missing, b""])


def _is_from_init(root: Path, path: str) -> bool:
    """Whether an earlier `cl init`, without `--commit`, wrote it."""
    if (root / path).parent.is_symlink() or not (root / path).is_file():
        return False
    content = (root / path).read_bytes()
    return _HEADING in content or content == _OPENSPEC.get(path)


def _has_edits(git: Git, path: str) -> bool:
    return bool(git.fields("ls-files", "-z", "--", path)) and index.is_dirty(git, path)


def _subject(guess: detect.Guess) -> str:
    return "chore: set up changeloop" if guess.commit_rules.is_conventional else "Set up changeloop"


def _commit(git: Git, paths: list[str], subject: str) -> list[str]:
    """Only these paths: whatever else the user has staged stays staged."""
    tracked = git.fields("ls-files", "-z", "--", *paths)
    changed = [path for path in paths if path not in tracked or index.is_dirty(git, path)]
    if not changed:
        return []
    untracked = [path for path in changed if path not in tracked]
    if untracked:
        git.run("add", "--force", "--intent-to-add", "--", *untracked)
    try:
        git.run("commit", "--quiet", "--only", "--no-verify", "--message", subject, "--", *changed)
    except Refusal:
        index.forget(git, untracked)
        raise
    return changed


def _restore(root: Path, before: dict[str, bytes | None]) -> None:
    for path, content in before.items():
        if content is None:
            (root / path).unlink(missing_ok=True)
        else:
            files.write_atomically((root / path).resolve(), content)
    files.remove_empty_folders(root, before)
