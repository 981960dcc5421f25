import subprocess

import pytest

JEST = '{"scripts": {"test": "jest"}}'


def test_with_nothing_to_go_on_the_check_fails_and_says_what_to_fill_in(init):
    guess, config = init({"README.md": ""}, receipts="no: receipts")
    done = subprocess.run(config["checks"]["unit"]["run"], shell=True, capture_output=True, text=True)
    assert done.returncode == 1
    assert "checks.unit.run" in done.stderr
    assert guess.unknown
    assert config["receipts"] == "no: receipts"


def test_several_ecosystems_in_one_repository(init):
    files = {"go.mod": "", "a_test.go": "", "my [web]/package.json": JEST, "my [web]/.npmrc": "", "core/Cargo.toml": ""}
    guess, config = init(files | {"examples/app/package.json": JEST, "Makefile": "test:"})
    assert [ecosystem.name for ecosystem in guess.ecosystems] == ["go", "cargo", "npm"]
    assert {name: check["report"] for name, check in config["checks"].items()} == {
        "unit": "go",
        "unit-core": "cargo",
        "unit-my-web": "jest",
    }
    assert config["checks"]["unit-my-web"]["run"].startswith("cd './my [web]' && ")
    assert config["setup"]["keep"] == ["/core/target/"]
    assert "/core/Cargo.lock" in guess.ignore
    subprocess.run(["sh", "-n", "-c", config["setup"]["run"]], check=True)


def test_a_manifest_that_only_holds_settings_gives_way(init):
    _, config = init({"pyproject.toml": "[tool.ruff]", "package.json": "{}", "Makefile": "X := 1\nall check: x"})
    assert config == {"version": 1, "checks": {"unit": {"run": "make check"}}}


def test_projects_below_a_manifest_that_only_holds_settings(init):
    top = {"pyproject.toml": "[tool.ruff]", "package.json": "{}"}
    guess, _ = init(top | {"api/pyproject.toml": "[project]", "api/test_a.py": "", "web/package.json": JEST})
    assert [(ecosystem.name, ecosystem.folder) for ecosystem in guess.ecosystems] == [("pip", "api/"), ("npm", "web/")]


@pytest.mark.parametrize("name", ["pyproject.toml", "setup.py", "setup.cfg", "package.json", "Cargo.toml"])
@pytest.mark.parametrize("content", ["{[ = ", b"\x00\xff\x80"])
def test_a_broken_manifest_is_named(init, name, content):
    guess, _ = init({name: content})
    assert any(sentence.startswith(f"{name} is not valid") for sentence in guess.unknown)


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "project = 1\ndependency-groups = []\ntool = {poetry = {group = {test = 1}}, hatch = 2}"},
        {"package.json": "[]"},
        {"package.json": '{"scripts": {"test": 7}, "packageManager": null}'},
    ],
)
def test_values_of_the_wrong_kind_are_passed_over(init, files):
    guess, _ = init(files)
    assert guess.unknown


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_with_a_bom(init, encoding):
    _, config = init({"package.json": JEST.encode(encoding)})
    assert config["checks"]["unit"]["report"] == "jest"
