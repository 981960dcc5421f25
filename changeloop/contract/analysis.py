"""Working out what a check and the setup need. This is the slow part, whose answers `needs` remembers."""

import re
from collections.abc import Sequence

from changeloop.contract import kinds, parts, patterns
from changeloop.contract.calls import Calls, calls_of
from changeloop.contract.installs import node
from changeloop.contract.installs.split import split
from changeloop.contract.parts import CheckNeeds, SetupNeeds
from changeloop.contract.schema import Check, Config
from changeloop.contract.shell_syntax import as_script, path_in
from changeloop.contract.tree_files import TreeFiles
from changeloop.contract.workspaces import view
from changeloop.store import records
from changeloop.store.project import Project

# These build a Python package before they start, and its metadata holds the README and the licence.
_BUILDS_THE_PACKAGE = r"\buv run\b(?!.*--no-sync)|\b(tox|nox|hatch|pip install)\b"
_PACKAGE_METADATA = ("/README*", "/LICEN[CS]E*")
_OPENSPEC_AS_A_PATH = "[\"'`/]openspec[\"'`]|(^|[^[:alnum:]_-])openspec/"
_READS_NO_FILES = (f"/{kinds.CONFIG_FILE}", ".*ignore", ".gitattributes", "CODEOWNERS", "*.lock", "*-lock.*")


def of_check(project: Project, config: Config, check: Check, tree: str) -> CheckNeeds:
    files = TreeFiles(project, tree)
    calls = calls_of(files, [*kinds.commands_of(check), *filter(None, [check.run_tests])])
    paths = list(calls.scripts)
    if check.uses == "golden":
        paths.append(check.options["file"])
    if (check.inputs or check.package) and re.search(_BUILDS_THE_PACKAGE, calls.source):
        paths += files.matching(_PACKAGE_METADATA)
    if check.package:
        return _of_package(files, config, check, calls, paths)
    wanted = check.inputs or _everything_for(files, config, calls)
    return CheckNeeds(parts.part_of(project, tree, wanted, paths), calls.scripts, calls.programs)


def _of_package(files: TreeFiles, config: Config, check: Check, calls: Calls, paths: list[str]) -> CheckNeeds:
    folder, inputs = path_in("", check.package or ""), check.inputs or []
    around = _everything_for(files, config, calls)
    graph = view.graph_with(files, folder)
    if not graph:
        own = [f"/{patterns.literal(folder)}/"] if folder else []  # an error, if the folder is gone
        return CheckNeeds(parts.part_of(*files, [*around, *own, *inputs], paths), calls.scripts, calls.programs)
    dependencies = graph.dependencies(folder)
    build = view.build_script(check.build, dependencies) if check.build else ""
    building = calls_of(files, [build])
    part = graph.part([folder], dependencies, around, inputs, [*paths, *building.scripts])
    build_part = graph.part([], dependencies, around, inputs, building.scripts) if build else None
    scripts, programs = sorted({*calls.scripts, *building.scripts}), sorted({*calls.programs, *building.programs})
    return CheckNeeds(part, scripts, programs, sorted(graph.needs), build, build_part)


def of_setup(project: Project, config: Config, tree: str) -> SetupNeeds:
    files, declared = TreeFiles(project, tree), config.setup.inputs or []
    script = as_script(config.setup.run or "")
    calls, stages = calls_of(files, [script]), split(files, script)
    declared_digest, idle = patterns.digest_matches(project, tree, declared)
    install_digest = records.digest(stages.reads, "" if stages.build else declared_digest)
    part, is_narrowed = None, bool(declared)
    if any(check.package for check in config.checks.values()) and node.may_run_scripts(files, stages.node_install):
        # Kept from the packages' code, no dependency's install script can tie every check to every file.
        stages, is_narrowed = stages._replace(install=stages.other_install, build=stages.node_install), True
        part = parts.part_of(project, tree, declared, [*calls.scripts, *node.files_for_scripts(files)])
    elif stages.build and declared and not stages.builds_from_source:
        part = parts.part_of(project, tree, declared, calls.scripts)
        idle = part.idle
    elif stages.build:
        part = parts.part_of(project, tree, _everything_for(files, config, calls))
    found = SetupNeeds(stages.install, install_digest, stages.build, part, calls.scripts, calls.programs, idle)
    return found._replace(builds_from_source=stages.builds_from_source, is_narrowed=is_narrowed)


def _everything_for(files: TreeFiles, config: Config, calls: Calls) -> Sequence[str]:
    """With `openspec/` if any code names it. Without it, such a run could pass here and fail once landed."""
    project, tree = files
    search = ("grep", "-lIz", "--no-color", "-E", _OPENSPEC_AS_A_PATH, tree, "--", ":(exclude)openspec")
    rows = project.cache.remember(search, lambda: project.git.attempt(*search).text.split("\0"))
    paths = [row.removeprefix(f"{tree}:") for row in rows if row]
    code = set(kinds.not_prose(paths)) - set(patterns.select(_READS_NO_FILES, paths))
    without_exclusions = re.sub(r"(--(exclude|ignore)\S*[= ]|!)\S*", "", calls.source)
    if code or kinds.test_files(config.tests, paths) or re.search(r"(?<![\w-])openspec\b", without_exclusions):
        return ["**"]
    return patterns.EVERYTHING
