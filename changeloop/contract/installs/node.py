"""What `npm ci` and its like read."""

import posixpath
import re

from changeloop.contract import kinds, patterns, task_runners
from changeloop.contract.installs import BuildsFromSource, Reads
from changeloop.contract.shell_syntax import Command, commands_in, path_in
from changeloop.contract.tree_files import Table, TreeFiles, dig, parse, strings
from changeloop.git import trees

MANAGERS = {"npm": ("ci", "install", "i"), "pnpm": ("install", "i"), "yarn": ("install",), "bun": ("install", "i")}
_FILES = (
    *("package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc", "patches/", "*.tgz"),
    *("pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.cjs", "yarn.lock", ".yarnrc*", ".yarn/"),
    *("bun.lock", "bun.lockb", "bunfig.toml"),
)
_READ_BY_SCRIPTS = (".gitignore", ".gitattributes", ".husky/", "lefthook.*", "*.prisma", "prisma.config.*")
_LIFECYCLE = (
    *("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"),
    *("dependencies", "pnpm:devPreinstall"),
)
_READS_NO_SOURCE = (
    r"(npx (-y |--yes )?)?(husky( install)?|lefthook install|simple-git-hooks|patch-package|only-allow \w+|is-ci|true)"
)
_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions")
_LOCAL_FOLDER = r"(file:|link:|portal:|\.{1,2}(/|$))(?!.*\.tgz$)"


def reads_of(files: TreeFiles, command: Command) -> Reads | None:
    """None for any other command."""
    manager, *arguments = command.words
    folder, operands = task_runners.folder_of(command), task_runners.operands_of(command)
    is_install = operands[0] in MANAGERS.get(manager, ()) if operands else manager == "yarn"
    rebuilt = operands[1:] if manager in ("npm", "pnpm") and operands[:1] == ["rebuild"] else []
    if not (is_install or rebuilt) or {"-g", "--global"}.intersection(arguments):
        return None
    facts, homes = [], _packages(files, folder)
    # npm links a package of the workspace that `file:` names. The others copy it.
    linked = (
        homes
        if manager == "npm" and "install-links" not in f"{arguments}{files.text(path_in(folder, '.npmrc'))}"
        else []
    )
    for home in homes:
        package = files.parsed(path_in(home, "package.json"))
        runs_scripts = package.get("name") in rebuilt if rebuilt else "--ignore-scripts" not in arguments
        builds = files.has(path_in(home, "binding.gyp")) or own_steps(package)
        if _takes_local_code(home, package, operands, linked) or (runs_scripts and builds):
            raise BuildsFromSource
        facts += [files.has(program) for program in _programs(home, package)]  # only those that exist are linked
    return [files.digest(_FILES), facts]


def may_run_scripts(files: TreeFiles, script: str) -> bool:
    """Those of dependencies, which may read the project. Only npm's lock file tells of them."""
    for command in (each for each in commands_in(script) if each.words[:1] and each.words[0] in MANAGERS):
        lock = files.parsed(path_in(task_runners.folder_of(command), "package-lock.json"))
        is_harmless = all(re.fullmatch(kinds.HARMLESS_INSTALL_SCRIPTS, name) for name in with_install_scripts(lock))
        if "--ignore-scripts" not in command.words and not (command.words[0] == "npm" and lock and is_harmless):
            return True
    return False


def with_install_scripts(lock: Table) -> list[str]:
    locked = dig(lock, dict, "packages")
    paths = (path for path in locked if "node_modules/" in path and dig(locked, bool, path, "hasInstallScript"))
    return [path.rpartition("node_modules/")[2] for path in paths]


def files_for_scripts(files: TreeFiles) -> list[str]:
    """What an install is shown where it is kept from the packages' code."""
    entries = {path: patterns.files_of(*files)[path] for path in files.matching(["package.json"])}
    texts = {path: text.decode("utf-8-sig", "replace") for path, text in trees.read(files.project.git, entries).items()}
    programs = (each for path, text in texts.items() for each in _programs(posixpath.dirname(path), parse(path, text)))
    return [*files.matching((*_FILES, *_READ_BY_SCRIPTS, "*.patch", "!/openspec/")), *filter(files.has, programs)]


def own_steps(package: Table) -> list[str]:
    """The commands of the package's own that an install runs, apart from those that read no source."""
    scripts = (dig(package, str, "scripts", name) for name in _LIFECYCLE)
    steps = (step.strip() for script in scripts if script for step in re.split(r"&&|\|\||;", script))
    return [step for step in steps if not re.fullmatch(_READS_NO_SOURCE, step)]


def _programs(home: str, package: Table) -> list[str]:
    return [path_in(home, path) for path in (*strings(package, "bin"), *map(str, dig(package, dict, "bin").values()))]


def _packages(files: TreeFiles, folder: str) -> list[str]:
    """The folders whose scripts the install runs: its own, and the members of a workspace that it lies in."""
    homes = [folder]
    for root in ["", *trees.parents_of(f"{folder}/x")] if folder else [""]:
        package = files.parsed(path_in(root, "package.json"))
        globs = strings(package, "workspaces") or strings(package, "workspaces", "packages")
        pnpm = files.text(path_in(root, "pnpm-workspace.yaml"))
        if "injectWorkspacePackages" in pnpm:
            raise BuildsFromSource
        if pnpm:
            globs = strings(parse("pnpm-workspace.yaml", pnpm), "packages") or ["**"]
        if any(re.search(r"[{(\[\\]|\.\.", glob) for glob in globs):
            globs = ["**"]
        if members := [f"/{path_in(root, glob)}/package.json" for glob in globs if not glob.startswith("!")]:
            homes += [root, *map(posixpath.dirname, files.matching(members))]
    return list(dict.fromkeys(homes))


def _takes_local_code(home: str, package: Table, operands: list[str], linked: list[str]) -> bool:
    versions = (str(version) for kind in _DEPENDENCIES for version in dig(package, dict, kind).values())
    is_injected = "injected" in str(package.get("dependenciesMeta"))
    local = (version for version in (*versions, *operands) if re.match(_LOCAL_FOLDER, version))
    return is_injected or any(path_in(home, version.removeprefix("file:")) not in linked for version in local)
