"""What kind of file a path is, by each ecosystem's usual names."""

from collections.abc import Iterable

from changeloop.contract.patterns import select

CONFIG_FILE = "changeloop.yaml"
SPECS = "openspec/specs"
CHANGES = "openspec/changes"
ARCHIVE = "openspec/changes/archive"

EVERYTHING = ("**", "!/openspec/")

USUAL_TESTS = (
    *("test/", "tests/", "testing/", "__tests__/", "__snapshots__/", "__mocks__/", "testdata/", "e2e/"),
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

_PROSE = (
    *("*.md", "*.markdown", "*.rst", "*.adoc", "*.txt"),
    *("README", "LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS", "CHANGELOG", "CHANGES"),
    *(f"/{folder}/**/*.{kind}" for folder in ("doc", "docs") for kind in ("png", "jpg", "jpeg", "gif", "svg")),
    *(f"!{pattern}" for pattern in (*DEPENDENCY_MANIFESTS, "CMakeLists.txt", "test/", "tests/", "testdata/")),
    "/openspec/",
)


def prose(paths: Iterable[str]) -> list[str]:
    return select(_PROSE, paths)


def test_files(declared: list[str] | None, paths: Iterable[str]) -> list[str]:
    return select([*(declared or USUAL_TESTS), *RUNNER_FILES, "!/openspec/"], paths)


def contract_folder(change_id: str) -> str:
    return f"{CHANGES}/{change_id}"
