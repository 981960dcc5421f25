"""Findings about the change itself, which no run is needed to see."""

import shlex
from collections.abc import Iterator

from changeloop.change import spec_edits
from changeloop.change.position import Position
from changeloop.change.risk import Risk
from changeloop.contract import kinds, links, manifests, patterns, scripts
from changeloop.contract.schema import Config
from changeloop.errors import listing
from changeloop.git import operations, trees
from changeloop.git.discovery import git_folder
from changeloop.proof.findings import Finding
from changeloop.sandbox import submodules, withheld
from changeloop.store import records
from changeloop.store.project import Project

OVERSIZED_LINES = 800
OVERSIZED_FILES = 40


def findings_of(project: Project, position: Position, config: Config, risk: Risk) -> Iterator[Finding]:
    yield from _unfinished_business(position)
    yield from _committed_copies(project, position)
    yield from _demands_of_the_tier(position, config, risk)
    for lost in position.contract.unmerged:
        yield Finding("requirement-dropped", lost.place, lost.message, lost.fix, blocking=False, place=lost.place)

    def from_the_diff() -> Iterator[Finding]:
        yield from spec_edits.findings_of(project, position)
        yield from _stray_links(project, position)
        yield from _worth_a_look(project, position, config)

    question = ("lint", position.change.id, position.base.tree, position.tree, config)
    yield from project.cache.remember(question, lambda: list(from_the_diff()))


def _unfinished_business(position: Position) -> Iterator[Finding]:
    change = position.change
    if change.conflict:
        message = f"The last sync left conflicts in {listing(change.conflict.files, 10)}."
        yield Finding("sync-conflict", "", message, f"Resolve them, then run `cl change sync {change.id}` again.")
    for repo in position.repos:
        folder = git_folder(repo.member.sandbox.path)
        if operation := folder and operations.on_head(folder):
            message = f"A git {operation} is under way in {repo.member.sandbox.path}."
            fix = f"Finish it, or run `git {operation} --abort` there."
            yield Finding("sandbox-busy", repo.member.name, message, fix)
        own_diff = position.diff if not repo.member.name else {}
        moved = withheld.under_other_names(repo.member.project, change.id, repo.base.id, own_diff)
        for inner, trouble, fix in submodules.stranded(repo.member.sandbox, repo.left_out + moved, own_diff):
            path = repo.member.prefix + inner
            yield Finding("would-not-land", path, f"{path} {trouble}, so that work would not land.", fix, place=path)
    for path in _ignored_deltas(position):
        fix = f"See which rule does with `git check-ignore -v {shlex.quote(path)}`, and narrow it."
        yield Finding("would-not-land", path, f"Git ignores {path}, so that spec would not land.", fix, place=path)


def _committed_copies(project: Project, position: Position) -> Iterator[Finding]:
    """The branch's commits are kept after Land, and with `strategy: merge` they land."""
    if paths := withheld.committed(project, position.change.id, position.base.id, position.head.id):
        message = f"A commit on {position.sandbox.branch} contains {listing(paths)}, copied from the main checkout."
        fix = (
            f"In the sandbox, `git reset --soft {position.base.id[:12]}` undoes the commits and keeps every file. "
            f"Then run `git rm --cached --ignore-unmatch -- {shlex.join(paths[:10])}`."
        )
        yield Finding("copy-committed", "", message, fix, place=paths[0])


def _ignored_deltas(position: Position) -> list[str]:
    """Git is asked only about a contract that has more on disk than in the diff, which is rare."""
    if not position.repos:  # a landed change has no sandbox
        return []
    root, specs = position.sandbox.path, f"{kinds.contract_folder(position.change.id)}/specs"
    if all(path.relative_to(root).as_posix() in position.diff for path in (root / specs).rglob("spec.md")):
        return []
    ignored = position.sandbox.git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", specs)
    return [path for path in ignored if path.endswith("/spec.md")]


def _demands_of_the_tier(position: Position, config: Config, risk: Risk) -> Iterator[Finding]:
    if risk.tier == "low":
        return
    contract = position.contract
    new = [claim for claim in contract.claims if claim.kind == "new"]
    if new and not contract.has_deltas:
        folder = kinds.contract_folder(contract.change)
        fix = f"Write {folder}/specs/CAPABILITY/spec.md. If no behaviour changes, give every claim `kind: kept`."
        message = f"At {risk.tier} risk, new behaviour needs a delta spec."
        yield Finding("spec-needed", "", message, fix, place=contract.claims_file, basis=contract.digest)
    if any(map(kinds.reports_tests, config.checks.values())):
        for claim in new:
            if not claim.tests and claim.check != kinds.HUMAN:
                message = f"At {risk.tier} risk, the claim `{claim.id}` must name its tests."
                fix = "Add `tests:` to it. `cl tests` lists the ids."
                basis = records.digest(claim._asdict())
                yield Finding("tests-needed", claim.id, message, fix, place=contract.claims_file, basis=basis)


def _stray_links(project: Project, position: Position) -> Iterator[Finding]:
    """What such a link shows during the proof is not what lands."""
    added = {path: new for path in position.work if (new := position.diff[path].new)}
    for path, target in links.targets_of(project, added).items():
        if links.leaves_the_tree(target) or f"{target}/".startswith(f"{kinds.contract_folder(position.change.id)}/"):
            message = f"{path} is a link to {target}, which does not land."
            fix = "Put the file itself there, or a relative link to one that lands in its place."
            yield Finding("link-escapes", path, message, fix, place=path, basis=target)


def _worth_a_look(project: Project, position: Position, config: Config) -> Iterator[Finding]:
    def notice(code: str, path: str, message: str, fix: str = "Read this edit before you accept.") -> Finding:
        return Finding(code, path, message, fix, blocking=False, place=path)

    work = position.work
    steering = patterns.select(kinds.RUNNER_FILES, work)
    edited_manifests = patterns.select(kinds.RUNNER_MANIFESTS, work)
    steering += (path for path in edited_manifests if _steers_differently(project, position, path))
    for path in steering:
        yield notice("runner-edited", path, f"{path} steers the test runner, and the change edits it.")
    for path, name in _scripts(config, work).items():
        if path not in steering:
            yield notice("script-edited", path, f"{name} calls {path}, and the change edits it.")
    for path, (old, new) in position.diff.items():
        if old and new and trees.SUBMODULE_MODE == old.mode == new.mode:
            yield notice("submodule-moved", path, f"The submodule {path} moves from {old.id[:10]} to {new.id[:10]}.")
    counts = trees.line_counts(project.git, position.base.tree, position.tree) if work else {}
    written = patterns.select(("**", "!/openspec/", "!*.lock", "!*-lock.*", "!go.sum"), counts)
    lines = sum(sum(counts[path]) for path in written)
    if lines > OVERSIZED_LINES or len(written) > OVERSIZED_FILES:
        message = f"The change touches {lines:,} lines in {len(written):,} files, which is hard to review."
        yield notice("oversized", "", message, "Split it into changes that can each land alone.")


def _steers_differently(project: Project, position: Position, path: str) -> bool:
    """A manifest contains much else, such as dependencies. Only its parts about tests count here."""
    old, new = (trees.read_file(project.git, tree, path) for tree in (position.base.tree, position.tree))
    return manifests.test_settings(path, old or b"") != manifests.test_settings(path, new or b"")


def _scripts(config: Config, changed: list[str]) -> dict[str, str]:
    """The changed files that a command names as its program or script, each with who calls it."""
    callers = [(f"The check {name}", kinds.commands_of(check)) for name, check in config.checks.items()]
    called: dict[str, str] = {}
    for caller, commands in [*callers, ("The setup", [config.setup.run or ""])]:
        for command in commands:
            called |= dict.fromkeys(sorted(scripts.named_in(command).intersection(changed)), caller)
    return called
