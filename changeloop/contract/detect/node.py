"""JavaScript and TypeScript projects."""

from changeloop.contract.detect import node_scripts
from changeloop.contract.detect.ecosystem import Check, Ecosystem
from changeloop.contract.detect.folder import Folder, Table, dig

MANIFESTS = ("package.json",)

_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"}
# Without a lock file, and with one. None of them writes it.
_INSTALLS = {
    "npm": ("npm install --no-package-lock --no-audit --no-fund", "npm ci --no-audit --no-fund"),
    "pnpm": ("pnpm install --no-lockfile", "pnpm install --frozen-lockfile"),
    "yarn": ("yarn install --no-lockfile", "yarn install --frozen-lockfile"),
}


def detect(folder: Folder) -> Ecosystem:
    package = folder.json("package.json")
    scripts = dig(package, dict, "scripts")
    locks = folder.has(*_LOCKS)[:1]
    declared = dig(package, str, "packageManager").partition("@")[0]
    manager = _LOCKS[locks[0]] if locks else declared if declared in _INSTALLS else "npm"
    is_workspace = "workspaces" in package or bool(folder.has("pnpm-workspace.yaml"))
    check = _check(folder, scripts, manager, is_workspace=is_workspace)
    settings = folder.has(*locks, "pnpm-workspace.yaml", ".npmrc")
    return Ecosystem(
        manager,
        check and check._replace(tools=["node --version"]),
        has_tests=bool(check),
        setup=[_INSTALLS[manager][bool(locks)]],
        inputs=["**/package.json" if is_workspace else "/package.json", *(f"/{name}" for name in settings)],
        ignore=["node_modules/", *_coverage_folders(check, package)],
        suggestions=_suggestions(scripts, manager, check),
    )


def _check(folder: Folder, scripts: Table, manager: str, *, is_workspace: bool) -> Check | None:
    script = dig(scripts, str, "test")
    if script and "no test specified" not in script:
        return node_scripts.reporting_check(folder, scripts, manager) or Check(f"{manager} test")
    every_package = {"npm": "npm test --workspaces --if-present", "pnpm": "pnpm --recursive test"}
    return Check(every_package[manager]) if is_workspace and manager in every_package else None


def _coverage_folders(check: Check | None, package: Table) -> list[str]:
    if "tap" in dig(package, dict, "devDependencies"):
        return [".tap/", ".nyc_output/", "/coverage/"]
    measures = (
        check and not check.report and any(tool in str(package.get("scripts")) for tool in ("nyc", "c8", "cover"))
    )
    return [".nyc_output/", "/coverage/"] if measures or "collectCoverage" in dig(package, dict, "jest") else []


def _suggestions(scripts: Table, manager: str, check: Check | None) -> dict[str, str]:
    suggestions: dict[str, str] = {name: f"{manager} run {name}" for name in ("lint", "typecheck") if name in scripts}
    if check and check.report and len(list(node_scripts.steps(scripts, "test"))) > 1:
        suggestions["everything"] = f"{manager} test"
    return suggestions
