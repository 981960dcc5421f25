import subprocess

import pytest

PACKAGE = '[build-system]\nrequires = ["flit_core"]\n[project]\nname = "shop"\n'
TESTS = {"tests/test_names.py": ""}


@pytest.mark.parametrize(
    ("files", "installed"),
    [
        ({"pyproject.toml": PACKAGE}, "-e . pytest"),
        ({"pyproject.toml": PACKAGE + "optional-dependencies = {tests = [], dev = []}"}, "-e '.[tests]' pytest"),
        ({"pyproject.toml": PACKAGE + "[dependency-groups]\ndev = []"}, "-e . --group dev pytest"),
        ({"pyproject.toml": PACKAGE, "requirements/tests.txt": ""}, "-e . -r requirements/tests.txt pytest"),
        ({"pyproject.toml": PACKAGE + '[tool.hatch.envs.default]\ndependencies = ["trio"]'}, "-e . trio pytest"),
        ({"pyproject.toml": PACKAGE, "pytest.ini": "[pytest]\naddopts =\n --cov=shop"}, "-e . pytest pytest-cov"),
        ({"setup.py": "raise SystemExit\nsetup(extras_require={'test': NEEDS})"}, "-e '.[test]' pytest"),
        ({"setup.py": "", "tox.ini": "[testenv]\ndeps =\n pytest>=8\n py38: mock\n {[a]deps}"}, "-e . 'pytest>=8'"),
        ({"pyproject.toml": '[tool.poetry.group.test.dependencies]\ntrio = "^1"'}, "-e . trio pytest"),
        ({"pyproject.toml": '[project]\nname = "app"\ndependencies = ["trio"]'}, "trio pytest"),
        ({"requirements.txt": "", "requirements-dev.txt": ""}, "-r requirements.txt -r requirements-dev.txt pytest"),
        ({}, "pytest"),
    ],
)
def test_finds_what_the_tests_need(init, files, installed):
    guess, config = init(files | TESTS)
    assert config["setup"]["run"].endswith(f"pip install {installed}\n")
    assert ".venv/" in guess.ignore
    assert guess.unknown == []


@pytest.mark.parametrize(
    "use", ["def test_zone():\n    import pytz", "from pytz import utc", "pytest.importorskip('pytz')"]
)
def test_an_extra_that_the_tests_import_is_installed(init, use):
    extras = 'optional-dependencies = {timezone = ["pytz>=2020"], docs = ["pytz", "sphinx"], none = []}'
    _, config = init({"pyproject.toml": PACKAGE + extras, "requirements.txt": "", "tests/test_zones.py": use})
    assert config["setup"]["run"].endswith("pip install -e '.[timezone]' -r requirements.txt pytest\n")


def test_a_uv_lock_is_followed_and_never_rewritten(init):
    pyproject = PACKAGE + "[dependency-groups]\ntests = []\n[tool.ruff]"
    _, config = init({"pyproject.toml": pyproject, "uv.lock": 'name = "pytest"'} | TESTS)
    assert config["setup"] == {"run": "uv sync --frozen --group tests"}
    assert list(config["checks"]) == ["unit"]
    assert config["checks"]["unit"]["run_tests"].endswith('--junitxml="$CL_REPORT" {files}')


def test_an_edit_to_compiled_code_installs_again(init):
    guess, config = init({"setup.py": "setup(ext_modules=[])", "src/fast.c": ""} | TESTS)
    assert "*.c" in config["setup"]["inputs"]
    assert "*.so" in guess.ignore


def test_a_source_archive_keeps_its_version_and_its_egg_info(init):
    files = {
        "setup.py": "setup(setup_requires=['setuptools_scm'])",
        "PKG-INFO": "Version: 2.1",
        "a.egg-info/PKG-INFO": "",
    }
    _, config = init(files | TESTS)
    assert "PRETEND_VERSION=2.1" in config["setup"]["run"]
    assert "egg_base = .venv" in config["setup"]["run"]
    subprocess.run(["sh", "-n", "-c", config["setup"]["run"]], check=True)


def test_examples_are_not_collected(init):
    _, config = init({"pyproject.toml": PACKAGE, "examples/web/test_app.py": ""} | TESTS)
    assert config["checks"]["unit"]["run"].endswith("--ignore=examples")
