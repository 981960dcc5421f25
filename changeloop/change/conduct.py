"""Findings about the change itself, which no run is needed to see."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from changeloop.change.position import Position
from changeloop.change.risk import Risk
from changeloop.contract import kinds, links, patterns, scripts
from changeloop.errors import listing
from changeloop.git import operations, trees
from changeloop.git.discovery import git_folder
from changeloop.proof.findings import Finding
from changeloop.sandbox import submodules
from changeloop.store import records
from changeloop.store.project import Project

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

OVERSIZED_LINES = 800
OVERSIZED_FILES = 40


def findings_of(project: Project, position: Position, config: "Config", risk: Risk) -> Iterator[Finding]:
    yield from _unfinished_business(position)
    yield from _demands_of_the_tier(position, config, risk)

    def from_the_diff() -> list[Finding]:
        from changeloop.change import spec_edits

        return [
            *spec_edits.findings_of(project, position),
            *_stray_links(project, position),
            *_worth_a_look(project, position, config),
        ]

    question = ("conduct", position.change.id, position.base.tree, position.tree, config)
    yield from (Finding(*row) for row in project.remember(question, from_the_diff))


def _unfinished_business(position: Position) -> Iterator[Finding]:
    change = position.change
    if change.conflict:
        message = f"The last sync left conflicts in {listing(change.conflict['files'], 10)}."
        yield Finding("sync-conflict", "", message, f"Resolve them, then run `cl change sync {change.id}` again.")
    for strand in position.strands:
        folder = git_folder(strand.member.sandbox.path)
        if operation := folder and operations.on_head(folder):
            message = f"A git {operation} is under way in {strand.member.sandbox.path}."
            yield Finding(
                "sandbox-busy", strand.member.name, message, f"Finish it, or run `git {operation} --abort` there."
            )
        own_diff = position.diff if not strand.member.name else {}
        for inner, trouble, fix in submodules.stranded(strand.member.sandbox, strand.nested_repositories, own_diff):
            path = strand.member.prefix + inner
            yield Finding("would-not-land", path, f"{path} {trouble}, so that work would not land.", fix, place=path)
    for path in _ignored_deltas(position):
        fix = f"See which rule does with `git check-ignore -v {shlex.quote(path)}`, and narrow it."
        yield Finding("would-not-land", path, f"Git ignores {path}, so that spec would not land.", fix, place=path)


def _ignored_deltas(position: Position) -> list[str]:
    """Git is asked only about a contract that has more on disk than in the diff, which is rare."""
    if not position.strands:  # a landed change has no sandbox
        return []
    root, specs = position.sandbox.path, f"{kinds.contract_folder(position.change.id)}/specs"
    if all(path.relative_to(root).as_posix() in position.diff for path in (root / specs).rglob("spec.md")):
        return []
    ignored = position.sandbox.git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", specs)
    return [path for path in ignored if path.endswith("/spec.md")]


def _demands_of_the_tier(position: Position, config: "Config", risk: Risk) -> Iterator[Finding]:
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
                yield Finding(
                    "tests-needed", claim.id, message, fix, place=contract.claims_file, basis=records.digest(claim)
                )


def _stray_links(project: Project, position: Position) -> Iterator[Finding]:
    """What such a link shows during the proof is not what lands."""
    added = {path: new for path in position.work if (new := position.diff[path].new)}
    for path, target in links.targets_of(project, added).items():
        if links.leaves_the_tree(target) or f"{target}/".startswith(f"{kinds.contract_folder(position.change.id)}/"):
            fix = "Put the file itself there, or a relative link to one that lands in its place."
            yield Finding(
                "link-escapes", path, f"{path} is a link to {target}, which does not land.", fix, True, path, target
            )


def _worth_a_look(project: Project, position: Position, config: "Config") -> Iterator[Finding]:
    def notice(code: str, path: str, message: str, fix: str = "Read this edit before you accept.") -> Finding:
        return Finding(code, path, message, fix, blocking=False, place=path)

    work = position.work
    steering = patterns.select(kinds.RUNNER_FILES, work)
    steering += (
        path for path in patterns.select(kinds.RUNNER_MANIFESTS, work) if _steers_differently(project, position, path)
    )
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
    """A manifest holds much else, such as dependencies. Only its parts about tests count here."""
    from changeloop.contract.manifests import test_settings

    old, new = (trees.read_file(project.git, tree, path) for tree in (position.base.tree, position.tree))
    return test_settings(path, old or b"") != test_settings(path, new or b"")


def _scripts(config: "Config", changed: list[str]) -> dict[str, str]:
    """The changed files that a command names as its program or script, each with who calls it."""
    commands = [
        (f"The check {name}", command) for name, check in config.checks.items() for command in kinds.commands_of(check)
    ]
    commands.append(("The setup", config.setup.run or ""))
    return {
        path: caller for caller, command in commands for path in sorted(scripts.named_in(command).intersection(changed))
    }
