"""JavaScript and TypeScript projects."""

from changeloop.contract.detect import node_packages, node_scripts
from changeloop.contract.detect.ecosystem import Check, Ecosystem
from changeloop.contract.detect.folder import Folder
from changeloop.contract.tree_files import Table, dig

MANIFESTS = ("package.json",)

_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"}
# Without a lock file, and with one. None of them writes it.
_INSTALLS = {
    "npm": ("npm install --no-package-lock --no-audit --no-fund", "npm ci --no-audit --no-fund"),
    "pnpm": ("pnpm install --no-lockfile", "pnpm install --frozen-lockfile"),
    "yarn": ("yarn install --no-lockfile", "yarn install --frozen-lockfile"),
}


def detect(folder: Folder) -> Ecosystem:
    package = folder.table("package.json")
    scripts = dig(package, dict, "scripts")
    locks = folder.has(*_LOCKS)[:1]
    declared = dig(package, str, "packageManager").partition("@")[0]
    manager = declared if declared in _INSTALLS else "npm"
    if locks:
        manager = _LOCKS[locks[0]]
    check = _check(folder, scripts, manager)
    install = _INSTALLS[manager][bool(locks)]
    if manager == "yarn" and node_packages.is_yarn_berry(folder):
        install = "yarn install --immutable"
    return Ecosystem(
        manager,
        check and check._replace(tools=["node --version"]),
        has_tests=bool(check and not check.only_builds),
        setup=[install],
        tokens=folder.variables_in(".npmrc", ".yarnrc.yml"),
        ignore=["node_modules/", *_coverage_folders(check, package)],
        suggestions=_suggestions(scripts, manager, check),
    )


def _check(folder: Folder, scripts: Table, manager: str) -> Check | None:
    script = dig(scripts, str, "test")
    if script and "no test specified" not in script:
        launcher = "yarn " if manager == "yarn" else "node_modules/.bin/"
        return node_scripts.reporting_check(folder, scripts, manager, launcher) or Check(f"{manager} test")
    every_package = {"npm": "npm test --workspaces --if-present", "pnpm": "pnpm --recursive test"}
    if manager in every_package and node_packages.has_tested_packages(folder):
        return Check(every_package[manager])
    return Check(f"{manager} run build", only_builds=True) if dig(scripts, str, "build") else None


def _coverage_folders(check: Check | None, package: Table) -> list[str]:
    if "tap" in dig(package, dict, "devDependencies"):
        return [".tap/", ".nyc_output/", "/coverage/"]
    names_a_tool = any(tool in str(package.get("scripts")) for tool in ("nyc", "c8", "cover"))
    measures = check and not check.report and names_a_tool
    return [".nyc_output/", "/coverage/"] if measures or "collectCoverage" in dig(package, dict, "jest") else []


def _suggestions(scripts: Table, manager: str, check: Check | None) -> dict[str, str]:
    suggestions: dict[str, str] = {name: f"{manager} run {name}" for name in ("lint", "typecheck") if name in scripts}
    if check and check.report and len(list(node_scripts.steps(scripts, "test"))) > 1:
        suggestions["everything"] = f"{manager} test"
    return suggestions
