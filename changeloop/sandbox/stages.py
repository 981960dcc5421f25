"""Setting a scratch up so that a warm one cannot be told from a cold one.

The setup has up to two stages: the install that cl understands, and the rest. A stage is kept only while its key holds
and every file that it made is as it left it. All else is deleted before each run. Where it can be, the install is
made once, in the template, and copied from there.
"""

import re
import time
from pathlib import Path
from typing import NamedTuple

from changeloop.contract import kinds, needs, parts
from changeloop.contract.config import sandboxes_folder
from changeloop.contract.parts import Part
from changeloop.contract.schema import Check, Config
from changeloop.errors import listing
from changeloop.sandbox import copies, editable, inventory, programs, setup_command, shell, template, wheels
from changeloop.sandbox.inventory import Inventory
from changeloop.sandbox.output import Output
from changeloop.sandbox.scratch import Scratch, template_name
from changeloop.store import records, work
from changeloop.store.project import Project

# What an install leaves beside its Python environments. Anything else was built from the project's code.
_INSTALLED = (
    r"(^|/)(node_modules|[^/]*\.egg-info|\.yarn|\.pnp\.[\w.]+|\.husky|\.pdm-[\w.]+|(\w*_)?version_*\.py)(/|$)"
    r"|(\.lock|-lock\.\w+)$"
)
_RUNS_INSTALL_SCRIPTS = r"\b(npm|pnpm|yarn|bun)\b(?![^\n;&|]*--ignore-scripts(?!=f))"


class Stage(NamedTuple):
    key: str
    script: str
    part: Part | None  # None for the install, which sees the whole tree
    may_widen: bool = False  # to the whole tree, if it fails on its part


class SetupFailed(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


def stages_of(project: Project, config: Config, tree: str, check: Check | None = None) -> list[Stage]:
    """A check's `build` adds a stage to the setup's."""
    stages = _stages_of_setup(project, config, tree)
    own = needs.of_check(project, config, check, tree) if check and check.build else None
    if own and own.build_part:
        key = records.digest(stages[-1].key, own.build, own.build_part.digest, programs.identities(own.programs))
        stages.append(Stage(key, own.build, own.build_part))
    return stages


def _stages_of_setup(project: Project, config: Config, tree: str) -> list[Stage]:
    found = needs.of_setup(project, config, tree)
    machine = programs.identities(found.programs) if config.setup.run else {}
    key = records.digest(
        setup_command.settings_digest(config), setup_command.copies_digest(project, config, tree), machine
    )
    install = Stage(records.digest(key, found.install, found.install_digest), found.install, None)
    if not found.build_part:
        return [install]
    key = records.digest(install.key, found.build_part.digest)
    return [install, Stage(key, found.build, found.build_part, found.is_narrowed)]


def hold(
    scratch: Scratch, config: Config, tree: str, parent: str, part: Part, log: Output, check: Check | None = None
) -> bool:
    """Make a scratch hold a part of a tree, set up. Says whether the setup has read more than its keys cover."""
    has_read_more = _hold(scratch, config, tree, parent, part, log, check)
    if check and wheels.may_install(scratch.project, config, check, tree):
        wheels.outdate(scratch)
    return has_read_more


def _hold(
    scratch: Scratch, config: Config, tree: str, parent: str, part: Part, log: Output, check: Check | None
) -> bool:
    project = scratch.project
    stages = stages_of(project, config, tree, check)
    has_setup = config.setup.run or stages[1:] or copies.digests(project, config)
    whole = parts.whole(project, tree) if has_setup else part
    visible = parts.cut(project, tree, part)
    done = _stages_done(scratch, stages, whole.digest)
    if done == len(stages):
        scratch.check_out(visible, parent)
        if scratch.stages and _restore(scratch, config, done):
            return any(bound for _, bound in scratch.stages[:done])
        done -= 1
    _Setup(scratch, config, tree, parent, whole, log).run(stages, done)
    if has_setup:
        scratch.check_out(visible, parent)
        if not scratch.stages or not _restore(scratch, config, len(stages)):
            scratch.discard()
            raise SetupFailed("setup failed: what it made did not survive cutting the tree to the check's inputs")
    return any(bound for _, bound in scratch.stages)


def copy_install(project: Project, config: Config, tree: str, parent: str, worktree: Path, log: Output) -> bool:
    """Give a worktree the template's install, which is made first if it is not that of this tree. Says if it did."""
    stage = stages_of(project, config, tree)[0]
    if not template.suits(stage.script) or worktree.parent != sandboxes_folder(project, config):
        return False
    name, whole = template_name(project), parts.whole(project, tree)
    with project.locks.first_free([name], "", shell.refuse_if_stopping):
        source = Scratch(project, config, name)
        if any(key == stage.key and bound not in ("", whole.digest) for key, bound in source.stages):
            return False  # it reads the project's code, so each tree needs its own
        source.check_out(parts.cut(project, tree, whole), parent)
        if not _stages_done(source, [stage], whole.digest) or not _restore(source, config, 1):
            _Setup(source, config, tree, parent, whole, log).install_template(stage)
        noted = work.recall(project, name, "stage-1")
        brought = copies.digests(project, config)
        made = {path: mark for path, mark in noted["files"].items() if path not in brought}
        if "naming" not in noted:
            # Each worktree brings these itself, so it would miss what the install did to them.
            are_as_brought = all(_holds(source.path / path, digest) for path, digest in brought.items())
            noted["naming"] = template.files_naming(source.path, stage.script, made) if are_as_brought else None
            work.note(project, name, "stage-1", noted)
        return noted["naming"] is not None and template.copy(source.path, worktree, made, set(noted["naming"]))


def _holds(place: Path, digest: str) -> bool:
    return (place.is_symlink() or place.is_file()) and copies.digest_of(place) == digest


def _stages_done(scratch: Scratch, stages: list[Stage], whole: str) -> int:
    pairs = zip(stages, scratch.stages, strict=False)
    are_current = [key == stage.key and bound in ("", whole) for stage, (key, bound) in pairs]
    return [*are_current, False].index(False)


def _restore(scratch: Scratch, config: Config, done: int) -> bool:
    """Back to the untracked files that the first stages left."""
    if not done:
        return inventory.restore(scratch.path, config.setup.keep, {})
    noted = work.recall(scratch.project, scratch.name, f"stage-{done}")
    return bool(noted) and inventory.restore(scratch.path, config.setup.keep, noted["files"])


class _Setup(NamedTuple):
    scratch: Scratch
    config: Config
    tree: str
    parent: str
    whole: Part
    log: Output

    def run(self, stages: list[Stage], done: int) -> None:
        if not done:
            self._install(stages[0])
        for number in range(done or 1, len(stages)):
            if failure := self._build(stages[:number], stages[number], stages[number].part or self.whole):
                raise SetupFailed(failure)

    def install_template(self, stage: Stage) -> None:
        brought, started = self._clear(), time.time_ns()
        if failure := self._run(stage):
            raise SetupFailed(failure)
        for command in template.compiling(self._finish_install(stage, brought, started)):
            setup_command.run(self.config, command, self.scratch.path, Output())  # a failure only costs time

    def _install(self, stage: Stage) -> None:
        brought, started = self._clear(), time.time_ns()
        is_copied = copy_install(self.scratch.project, self.config, self.tree, self.parent, self.scratch.path, self.log)
        if stage.script and not is_copied and (failure := self._run(stage)):
            raise SetupFailed(failure)
        self._finish_install(stage, brought, started)

    def _clear(self) -> list[str]:
        """Leaves the whole tree and the copied files, and gives those."""
        scratch, project = self.scratch, self.scratch.project
        scratch.note(scratch.tree, [])
        self._check_out(self.whole)
        _restore(scratch, self.config, 0)
        return copies.bring(project, self.config, list(copies.digests(project, self.config)), scratch.path)

    def _finish_install(self, stage: Stage, brought: list[str], started: int) -> Inventory:
        scratch = self.scratch
        made = inventory.take(scratch.path, self.config.setup.keep)
        others = [*brought, *inventory.kept_from_before(scratch.path, made, started)]
        has_built = stage.script and (_holds_a_build(made, others) or _holds_installed_copy(scratch, made))
        if re.search(_RUNS_INSTALL_SCRIPTS, stage.script):
            has_built = has_built or any(_has_install_script(scratch.path, path) for path in made)
        self._finish(stage, made, self.whole.digest if has_built else "")
        return made

    def _build(self, earlier: list[Stage], stage: Stage, part: Part) -> str:
        self._check_out(part)
        if not self.scratch.stages or not _restore(self.scratch, self.config, len(earlier)):
            self.run(earlier, 0)
            self._check_out(part)
            _restore(self.scratch, self.config, len(earlier))
        self.scratch.note(self.scratch.tree, self.scratch.stages[: len(earlier)])
        failure = self._run(stage)
        if failure and stage.may_widen and part.digest != self.whole.digest:
            self.scratch.project.progress.note("Setup fails with only its `inputs`, so it runs on the whole tree.")
            self.log.clear()
            return self._build(earlier, stage, self.whole)
        if not failure:
            made = inventory.take(self.scratch.path, self.config.setup.keep)
            has_read_more = part != stage.part or _holds_installed_copy(self.scratch, made)
            self._finish(stage, made, self.whole.digest if has_read_more else "")
        return failure

    def _check_out(self, part: Part) -> None:
        self.scratch.check_out(parts.cut(self.scratch.project, self.tree, part), self.parent)

    def _run(self, stage: Stage) -> str:
        self.scratch.project.progress.note(
            "Setting up a worktree for the checks." if stage.part else "Installing the dependencies."
        )
        wheels.outdate(self.scratch)
        if failure := setup_command.run(self.config, stage.script, self.scratch.path, self.log):
            return failure
        if rewritten := self.scratch.rewritten():
            self.scratch.project.progress.note(f"Setup rewrote {listing(rewritten)}. The check gets them as they were.")
        self.log.clear()
        return ""

    def _finish(self, stage: Stage, made: Inventory, bound: str) -> None:
        work.note(self.scratch.project, self.scratch.name, f"stage-{len(self.scratch.stages) + 1}", {"files": made})
        self.scratch.note(self.scratch.tree, [*self.scratch.stages, (stage.key, bound)])


def _has_install_script(worktree: Path, path: str) -> bool:
    """A dependency's script can read the project, as Prisma's does. Not every lock file tells of one."""
    package = re.search(r"node_modules/((@[^/]+/)?[^/]+)/package\.json$", path)
    if not package or re.fullmatch(kinds.HARMLESS_INSTALL_SCRIPTS, package[1]) or not (worktree / path).is_file():
        return False
    return bool(re.search(rb'(?s)"scripts"\s*:.*"(pre|post)?install"\s*:', (worktree / path).read_bytes()))


def _holds_installed_copy(scratch: Scratch, made: Inventory) -> bool:
    return editable.holds_installed_copy(scratch.path, inventory.environments(made))


def _holds_a_build(made: Inventory, not_made: list[str]) -> bool:
    environments = inventory.environments(made)
    others = (path for path in made.keys() - set(not_made) if made[path] != inventory.FOLDER)
    return any(not path.startswith(environments) and not re.search(_INSTALLED, path) for path in others)
