import subprocess

import pytest

from support import write

PACKAGE = '[build-system]\nrequires = ["flit_core"]\n[project]\nname = "shop"\n'
TESTS = {"tests/test_names.py": ""}
DJANGO = {"manage.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')", "shop/tests.py": ""}
PRIVATE = "[global]\nextra-index-url =\n  https://pypi.org/simple\n  https://packages.example/simple\n"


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
        ({"setup.py": "EXTRAS = {'tests': []}\nsetup(extras_require=EXTRAS)"}, "-e '.[tests]' pytest"),
        ({"setup.py": "", "tox.ini": "[testenv]\ndeps =\n pytest>=8\n py38: mock\n {[a]deps}"}, "-e . 'pytest>=8'"),
        ({"pyproject.toml": '[tool.poetry.group.test.dependencies]\ntrio = "^1"'}, "-e . trio pytest"),
        ({"pyproject.toml": '[project]\nname = "app"\ndependencies = ["trio"]'}, "trio pytest"),
        ({"requirements.txt": "", "requirements-dev.txt": ""}, "-r requirements.txt -r requirements-dev.txt pytest"),
        ({}, "pytest"),
    ],
)
def test_finds_what_the_tests_need(init, files, installed):
    guess, config = init(files | TESTS)
    assert config["setup"]["run"].count(f"pip install {installed}\n") == 2  # with uv, and without
    assert ".venv/" in guess.ignore
    assert guess.unknown == []


@pytest.mark.parametrize(
    "use", ["def test_zone():\n    import pytz", "from pytz import utc", "pytest.importorskip('pytz')"]
)
def test_an_extra_that_the_tests_import_is_installed(init, use):
    extras = 'optional-dependencies = {timezone = ["pytz>=2020"], docs = ["pytz", "sphinx"], none = []}'
    _, config = init({"pyproject.toml": PACKAGE + extras, "requirements.txt": "", "tests/test_zones.py": use})
    assert config["setup"]["run"].endswith("pip install -e '.[timezone]' -r requirements.txt pytest\nfi\n")


def test_a_uv_lock_is_followed_and_never_rewritten(init):
    pyproject = PACKAGE + "[dependency-groups]\ntests = []\n[tool.ruff]"
    _, config = init({"pyproject.toml": pyproject, "uv.lock": 'name = "pytest"'} | TESTS)
    assert config["setup"] == {"run": "uv sync --frozen --group tests"}
    assert list(config["checks"]) == ["unit"]
    assert config["checks"]["unit"]["run_tests"].endswith('--junitxml="$CL_REPORT" {files}')


def test_what_installing_compiles_is_ignored(init):
    guess, _ = init({"setup.py": "setup(ext_modules=[])", "src/fast.c": ""} | TESTS)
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


@pytest.mark.parametrize(
    ("home", "variables", "has_uv"),
    [
        ({".config/pip/pip.conf": PRIVATE}, {}, False),
        ({".pip/pip.conf": "\ufeff[install]\r\nno_index = true\r\n"}, {}, False),
        ({}, {"PIP_INDEX_URL": "https://ann:hunter2@packages.example/simple"}, False),
        ({".config/pip/pip.conf": PRIVATE}, {"UV_INDEX": "https://packages.example/simple"}, True),
        ({".config/pip/pip.conf": PRIVATE, ".config/uv/uv.toml": "[[index]]"}, {}, True),
        ({".config/pip/pip.conf": b"\xff[global\nindex-url = https://pypi.org/simple"}, {}, True),
    ],
)
def test_uv_is_left_out_where_only_pip_knows_the_index(init, private_home, monkeypatch, home, variables, has_uv):
    write(private_home, home)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    guess, config = init(TESTS)
    assert ("uv pip" in config["setup"]["run"], not guess.unknown) == (has_uv, has_uv)
    assert "hunter2" not in str((guess, config))


@pytest.mark.parametrize(
    ("files", "command", "installed"),
    [
        ({"requirements.txt": "Django"}, "python manage.py test", "-r requirements.txt django"),
        ({"requirements/base.txt": ""}, "python manage.py test", "-r requirements/base.txt django"),
        ({"requirements.txt": "pytest-django"}, "--ds=shop.settings", "pytest pytest-django"),
        ({"shop/tests.py": "def test_cart(db): pass"}, "python_files=test*.py", "pytest pytest-django"),
        ({"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = shop.ci"}, '"$CL_REPORT" -o', "pytest pytest-django"),
        ({"requirements.txt": "psycopg\npytest-django"}, 'TOX_PARALLEL_ENV="$CL_PORT"', "pytest pytest-django"),
    ],
)
def test_django_gets_the_runner_that_its_tests_are_written_for(init, files, command, installed):
    guess, config = init(DJANGO | files)
    assert command in config["checks"]["unit"]["run"]
    assert f"{installed}\n" in config["setup"]["run"]
    assert guess.unknown == []


def test_the_manage_script_of_a_librarys_example_is_not_its_runner(init):
    _, config = init({"pyproject.toml": PACKAGE, "example/manage.py": DJANGO["manage.py"]} | TESTS)
    assert "django" not in str(config)


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\naddopts = --ds=shop.ci\n  --reuse-db"},
        {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = ["--ds=shop.ci", "--reuse-db"]'},
    ],
)
def test_no_run_keeps_its_database_on_a_server(init, files):
    _, config = init(files | {"requirements.txt": "psycopg\npytest-django", "tests/test_a.py": ""})
    for command in ("run", "run_tests"):
        assert config["checks"]["unit"][command].startswith('export TOX_PARALLEL_ENV="$CL_PORT"')
        assert " -o addopts=--ds=shop.ci" in config["checks"]["unit"][command]


def test_the_packages_of_a_pipfile_are_installed(init):
    pipfile = (
        '[packages]\nsix = "*"\nrq = {version = "==2", extras = ["a"]}\nown = {path = "."}\n[dev-packages]\nf = ">1"'
    )
    _, config = init({"manage.py": DJANGO["manage.py"], "shop/tests.py": "", "Pipfile": pipfile})
    assert "pip install six 'rq[a]==2' 'f>1' django\n" in config["setup"]["run"]


def test_uv_reads_an_applications_dependencies_from_its_manifest(init):
    _, config = init({"pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["six<2"]'} | TESTS)
    assert "uv pip install -r pyproject.toml pytest\n" in config["setup"]["run"]
