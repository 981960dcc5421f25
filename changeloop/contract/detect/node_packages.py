"""The checks of a JavaScript workspace, and an install that leaves the building to them."""

import posixpath
import re
import shlex

from changeloop.contract import kinds
from changeloop.contract.detect import node_scripts
from changeloop.contract.detect.ecosystem import NOT_WORTH_BUILDING, Check, Ecosystem, within
from changeloop.contract.detect.folder import Folder
from changeloop.contract.installs.node import own_steps, with_install_scripts
from changeloop.contract.patterns import selects
from changeloop.contract.tree_files import Table, dig, strings
from changeloop.contract.workspaces.asking import TOOLS
from changeloop.contract.workspaces.workspace import Workspace

_LAUNCHERS = {"npm": "npx --no -- ", "pnpm": "pnpm exec ", "yarn": "yarn "}
# Yarn has no --if-present.
_YARN_BUILD = """if node -e 'process.exit(+!require("./package.json").scripts?.build)'; then yarn run build; fi"""
_CALLS_BUILD = r"(npm|pnpm|yarn|turbo|lerna)( -\S+| run| workspaces)* build( -\S+)*"
_RUNNER_SETTINGS = ("/vite*.config.*", "/jest.config.*", "/package.json")
_IMPORTS_SOURCES = r"\balias\b|tsconfigPaths|moduleNameMapper"
_TEST_FILES = ("*.test.*", "*.spec.*", "__tests__/", "!*.snap", "!*.json")


def split(ecosystem: Ecosystem, top: Folder, workspace: Workspace) -> Ecosystem:
    manager, whole = ecosystem.name, ecosystem.check
    members = {path: top.inner(path, workspace.packages) for path in sorted(workspace.packages)}
    has_own_tests = bool(top.inner("", members).matching(*_TEST_FILES, "/test*/*.*[jt]s"))
    build = _YARN_BUILD if manager == "yarn" else f"{manager} run --if-present build"
    build = build if any(map(_built_folders, members.values())) else ""
    if whole and whole.report and not _delegates(top):
        settings = "".join(map(top.text, top.matching(*_RUNNER_SETTINGS)))
        checks = {} if has_own_tests else _from_the_top(whole, settings, members)
        whole, build = None, "" if re.search(_IMPORTS_SOURCES, settings) else build
    else:
        checks = {path: within(path, check) for path, each in members.items() if (check := _check(each, manager))}
        whole = whole if not _delegates(top) or (whole and whole.report and has_own_tests) else None
    used = {need for package in workspace.packages.values() for need in package.needs}
    for path, member in members.items() if checks else ():
        is_product = path not in used and not selects(NOT_WORTH_BUILDING, f"{path}/")
        if path not in checks and is_product and "build" in _scripts(member):
            checks[path] = within(path, Check(f"{manager} run build", only_builds=True))
    checks = {path: check._replace(build=build, tools=["node --version"]) for path, check in checks.items()}
    if any(len(list(node_scripts.steps(_scripts(each), "test"))) > 1 for each in members.values()) and _tests(top):
        ecosystem = ecosystem._replace(suggestions={**ecosystem.suggestions, "everything": f"{manager} test"})
    return _with_install(ecosystem._replace(check=whole, packages=checks), top, [top, *members.values()])


def has_tested_packages(top: Folder) -> bool:
    """A `pnpm-workspace.yaml` may hold nothing but settings."""
    inner = (top.inner(posixpath.dirname(path), ()) for path in top.matching("/*/**/package.json"))
    return TOOLS["node"].is_root("", top.text) and any(map(_tests, inner))


def is_yarn_berry(top: Folder) -> bool:
    return bool(top.has(".yarnrc.yml")) or "\n__metadata:" in top.text("yarn.lock")


def _delegates(top: Folder) -> bool:
    """Whether `test` leaves the testing to the packages' own scripts."""
    steps = (step for script, step in node_scripts.steps(_scripts(top), "test") if script.startswith("test"))
    return not _tests(top) or any(
        re.search(node_scripts.IN_EVERY_PACKAGE, step) and "build" not in step for step in steps
    )


def _tests(folder: Folder) -> bool:
    return not re.fullmatch(r"((echo|exit|true)\b[^&]*(&& exit \d)?)?", dig(_scripts(folder), str, "test"))


def _scripts(folder: Folder) -> Table:
    return dig(folder.table("package.json"), dict, "scripts")


def _check(member: Folder, manager: str) -> Check | None:
    if not _tests(member):
        return None
    check = node_scripts.reporting_check(member, _scripts(member), manager, _LAUNCHERS[manager])
    if check and not member.matching(*kinds.USUAL_TESTS):
        return None
    return _after_own_build(check or Check(f"{manager} test"), member, f"{manager} run build")


def _from_the_top(whole: Check, settings: str, members: dict[str, Folder]) -> dict[str, Check]:
    """One runner for all is given a package's folder, where that is sure to lose no test."""
    start = re.sub(r"( --runTestsByPath)? \{files\}", "", whole.run_tests)
    tested = [path for path, member in members.items() if member.matching(*kinds.USUAL_TESTS)]
    if start != whole.run or "&&" in start or not all(members[path].matching(*_TEST_FILES) for path in tested):
        return {}
    if re.search(r"vitest run\b", start):
        return {path: whole._replace(run=f"{start} {shlex.quote(f'./{path}/')}") for path in tested}
    if whole.report == "jest" and not re.search(r"\b(projects|roots)\b", settings):  # it insists that those exist
        return {path: whole._replace(run=f"{start} {shlex.quote(re.escape(f'/{path}/'))}") for path in tested}
    return {}


def _after_own_build(check: Check, member: Folder, build: str) -> Check:
    """For tests that load what their own package builds."""
    folders = _built_folders(member)
    if not folders or build in check.run or (not check.report and "build" in str(_scripts(member).get("pretest"))):
        return check
    name = re.escape(dig(member.table("package.json"), str, "name"))
    loads = rf"""["'`]({name}["'`/]|(\.\.?/)*({"|".join(map(re.escape, folders))})["'`/]|\.\./?["'`])"""
    if not any(re.search(loads, member.text(path)) for path in member.matching(*kinds.USUAL_TESTS, "!*.snap")):
        return check
    return check._replace(run=f"{build} && {check.run}", run_tests=check.run_tests and f"{build} && {check.run_tests}")


def _built_folders(member: Folder) -> list[str]:
    """Where its entry points are, if git does not have them."""
    package = member.table("package.json")
    entries = str([package.get(field) for field in ("main", "module", "types", "exports", "bin")])
    folders = set(re.findall(r"'(?:\./)?([\w-]+)/[^']*'(?!:)", entries)) if "build" in _scripts(member) else set()
    return sorted(folders.difference(path.partition("/")[0] for path in member.files))


def _with_install(ecosystem: Ecosystem, top: Folder, folders: list[Folder]) -> Ecosystem:
    """An install that builds the packages reads every file, and so would every check."""
    steps = [(each, step) for each in folders for step in own_steps(each.table("package.json"))]
    if not steps:
        return ecosystem
    others = (
        f"`{step}` in {each.prefix}package.json"
        for each, step in steps
        if not re.fullmatch(_CALLS_BUILD, step) and step not in dig(_scripts(each), str, "build").split(" && ")
    )
    is_built = all(check.build for check in ecosystem.packages.values())
    cause = next(others, "" if is_built and not ecosystem.check and not is_yarn_berry(top) else "a build")
    if cause:
        doubt = f"The install runs {cause}, so every check runs again after any edit."
        return ecosystem._replace(unknown=[*ecosystem.unknown, doubt])
    setup, names = [f"{ecosystem.setup[0]} --ignore-scripts"], _to_rebuild(top)
    if names and ecosystem.name != "yarn":
        setup.append(f"{'pnpm rebuild --recursive' if ecosystem.name == 'pnpm' else 'npm rebuild'} {shlex.join(names)}")
    doubt = "`setup` runs no install script, as the checks build the packages. Have it rebuild any native dependency."
    return ecosystem._replace(setup=setup, unknown=[*ecosystem.unknown, doubt])


def _to_rebuild(top: Folder) -> list[str]:
    names = with_install_scripts(top.table("package-lock.json"))
    for settings in (top.table("pnpm-workspace.yaml"), dig(top.table("package.json"), dict, "pnpm")):
        names += strings(settings, "onlyBuiltDependencies")
        names += (str(name) for name, is_allowed in dig(settings, dict, "allowBuilds").items() if is_allowed)
    return sorted(set(names))
