"""What kind of file a path is and what kind of check a command is, by each ecosystem's usual names."""

import re
import time
from collections.abc import Iterable

from changeloop.contract.patterns import select
from changeloop.contract.schema import Check

CONFIG_FILE = "changeloop.yaml"
SPECS = "openspec/specs"
CHANGES = "openspec/changes"
ARCHIVE = "openspec/changes/archive"

HUMAN = "human"  # the check of a claim that a person judges

DRIVES_ANOTHER = ("mutants", "untested-hunks")
READS_ONLY_THE_CHANGE = ("secrets", "policy", "review", *DRIVES_ANOTHER)
NEEDS_A_CONTRACT = ("untested-hunks", "review")

_TEST_COMMAND = r"\b(pytest|unittest|tox|jest|vitest|mocha|playwright|rspec|(npm|pnpm|yarn|cargo|go|make|run) test)\b"

CODE = r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|cs|php|swift|c|cc|cpp|h)$"

USUAL_TESTS = (
    *("test/", "tests/", "testing/", "__tests__/", "__snapshots__/", "__mocks__/", "__fixtures__/"),
    *("*.snap", "testdata/", "e2e/"),
    *("test_*.py", "*_test.py", "tests.py", "*_test.go", "*_spec.rb", "*_test.rb"),
    *("*.test.*", "*.spec.*", "test.js", "test.mjs", "test.cjs", "test.ts", "test-*.js", "test-*.mjs", "*_test.js"),
    "!**/src/**/testing/",  # a library's helpers for its users' tests are source
)

# Files that steer a test runner. They always count as test files.
RUNNER_FILES = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini"),
    *("sitecustomize.py", "usercustomize.py"),
    *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.workspace.*", "vitest.setup.*", "setupTests.*"),
    *(".mocharc*", "ava.config.*", ".taprc", "playwright.config.*", "nextest.toml", ".rspec"),
)

# Files that steer a runner among other things. They are inputs of every test run, but stay with the code.
RUNNER_MANIFESTS = ("pyproject.toml", "setup.cfg", "package.json", "vite.config.*", "Cargo.toml", ".cargo/", "go.mod")

DEPENDENCY_MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "Pipfile.lock"),
    *("requirements*.txt", "requirements*.in", "*-requirements.txt", "**/requirements/*.txt", "constraints*.txt"),
    *("package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml"),
    *("yarn.lock", "bun.lock", "bun.lockb", "Cargo.toml", "Cargo.lock", "go.mod", "go.sum"),
    *("Gemfile", "Gemfile.lock", "pom.xml", "build.gradle", "build.gradle.kts", "composer.json", "composer.lock"),
)

# The npm packages whose install scripts fetch or compile a binary, or print a message, and read nothing of the project.
HARMLESS_INSTALL_SCRIPTS = (
    r"esbuild|fsevents|core-js(-pure)?|sharp|unrs-resolver|@swc/core|@parcel/watcher|@tailwindcss/oxide"
)

# Files in which linters, compilers and version managers find their settings. Without them a tool is often silent.
_TOOL_SETTINGS = (
    *(".*rc", ".*rc.*", "*.config.*", ".*ignore", ".*-version", ".tool-versions", ".gitattributes", ".editorconfig"),
    *(".*.toml", ".*.ini", ".*.cfg", ".*.yml", ".*.yaml", ".*.json", ".*.jsonc"),
    *(".clang-*", ".flake8", ".importlinter"),
    *("ruff.toml", "mypy.ini", "pylintrc", "pyrightconfig.json", "ty.toml", "uv.toml", "poetry.toml", "tox.toml"),
    *("tsconfig*.json", "jsconfig.json", "biome.json*", "deno.json*", "bunfig.toml", "karma.conf.*"),
    *("rust-toolchain*", "rustfmt.toml", "clippy.toml", "go.work", "mise.toml", "phpunit.xml*", "phpstan.neon*"),
    *("settings.gradle*", "gradle.properties"),
)
SETTINGS_FOLDERS = (".cargo/", "/.config/", "/.mvn/", "/gradle/wrapper/", "/.yarn/releases/")

_PROSE = (
    *("*.md", "*.markdown", "*.rst", "*.adoc", "*.txt"),
    *("README", "LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS", "CHANGELOG", "CHANGES"),
    *(f"/{folder}/**/*.{kind}" for folder in ("doc", "docs") for kind in ("png", "jpg", "jpeg", "gif", "svg")),
    *(f"!{pattern}" for pattern in (*DEPENDENCY_MANIFESTS, "CMakeLists.txt", "test/", "tests/", "testdata/")),
    "/openspec/",
)


def not_prose(paths: Iterable[str]) -> list[str]:
    listed = list(paths)
    prose = set(select(_PROSE, listed))
    return [path for path in listed if path not in prose]


def settings_among(paths: Iterable[str]) -> list[str]:
    """The files that tools read without being told to: manifests, and the settings of runners and linters."""
    names = (*DEPENDENCY_MANIFESTS, *RUNNER_FILES, *RUNNER_MANIFESTS, *_TOOL_SETTINGS, *SETTINGS_FOLDERS)
    return select((*names, "!/openspec/"), paths)


def reads_tree(check: Check) -> bool:
    return check.uses not in READS_ONLY_THE_CHANGE


def reads_change(check: Check) -> bool:
    """Other packages' checks may read both."""
    return check.uses not in (None, "golden")


def takes_changed_files(check: Check) -> bool:
    return "{changed}" in command_text(check.run)


def driven_check(check: Check) -> str:
    """The name of the check that this one runs, if it runs one."""
    return str(check.options["check"]) if check.uses in DRIVES_ANOTHER else ""


def commands_of(check: Check) -> list[str | list[str]]:
    """The check's commands that run in the tree under proof."""
    golden = check.options["run"] if check.uses == "golden" else ""
    return [command for command in (check.run, golden, check.service and check.service.run, check.teardown) if command]


def reports_tests(check: Check) -> bool:
    return check.report not in (None, "sarif")


def runs_tests(check: Check) -> bool:
    return reports_tests(check) or bool(re.search(_TEST_COMMAND, command_text(check.run)))


def command_text(command: str | list[str]) -> str:
    return command if isinstance(command, str) else " ".join(command)


def test_files(declared: list[str] | None, paths: Iterable[str]) -> list[str]:
    return select([*(declared or USUAL_TESTS), *RUNNER_FILES, "!/openspec/", f"!/{CONFIG_FILE}"], paths)


def contract_folder(change_id: str) -> str:
    return f"{CHANGES}/{change_id}"


def archive_folder(change_id: str) -> str:
    """As OpenSpec names it: with today's local date, unless the id starts with a date."""
    dated = re.match(r"\d{4}-\d\d-\d\d-", change_id)
    return f"{ARCHIVE}/{change_id if dated else time.strftime('%Y-%m-%d-') + change_id}"


def is_archive_of(change_id: str, folder_name: str) -> bool:
    return change_id in (folder_name, folder_name[len("YYYY-MM-DD-") :])
