"""Which installs are kept, and until when."""

import json

import pytest

from changeloop.contract import needs
from changeloop.contract.config import config_in
from changeloop.store.project import Project

PIP = "python3 -m venv .venv && .venv/bin/python -m pip install"
EITHER = f"if command -v uv >/dev/null; then\n  {{}}\nelse\n  {PIP} six\nfi"
FLIT = '[build-system]\nbuild-backend = "flit_core.buildapi"\n[project]\nname = "shop"\nreadme = "INTRO.md"\n'
SETUP_PY = "from setuptools import setup\nsetup(name='shop', install_requires=open('needs.txt').readlines())\n"
PYTHON = {"pyproject.toml": FLIT, "INTRO.md": "Hi.\n", "shop/__init__.py": "__version__ = '1'\n"}
INCLUDES = {"requirements.txt": "-r deps/base.txt  # shared\n", "deps/base.txt": "-c pins.txt\n", "deps/pins.txt": ""}


def package(**fields):
    return {"package.json": json.dumps(fields)}


@pytest.fixture
def needs_of(empty):
    def of(run, files):
        if not (empty.root / ".git").exists():
            empty.start({"docs": empty.docs_check}, setup={"run": run})
        empty.commit(files)
        project, tree = Project(empty.root), empty.git("rev-parse", "HEAD^{tree}")
        return needs.of_setup(project, config_in(project, tree), tree)

    return of


@pytest.mark.parametrize(
    ("run", "files", "edit"),
    [
        ("npm ci", package(scripts={"prepare": "husky"}), {"package-lock.json": "{}"}),
        ("npm ci --ignore-scripts", package(scripts={"prepare": "tsc"}), {".npmrc": "a=b"}),
        ("yarn", package(scripts={"postinstall": "patch-package"}), {"patches/a.patch": ""}),
        ("(cd web && pnpm install)", package(scripts={"prepare": "tsc"}), {"web/pnpm-lock.yaml": ""}),
        (f"{PIP} -r requirements.txt", INCLUDES, {"deps/pins.txt": "six==1\n"}),
        (f"{PIP} --find-links=wheels six", {"wheels/a.whl": ""}, {"wheels/b.whl": ""}),
        (f"{PIP} -e '.[test]'", PYTHON, {"shop/__init__.py": "__version__ = '2'\n"}),
        (f"{PIP} -e .", {"setup.py": SETUP_PY, "needs.txt": ""}, {"needs.txt": "six\n"}),
        ("uv sync --frozen", PYTHON, {"INTRO.md": None}),
        ("export A=1; uv venv; uv pip install -e .", PYTHON, {"other/__init__.py": ""}),
        (EITHER.format("uv pip install -r requirements.txt"), INCLUDES, {"deps/pins.txt": "six==1\n"}),
        ("cargo fetch --locked", {"Cargo.toml": ""}, {"Cargo.lock": ""}),
    ],
)
def test_an_install_is_kept_until_what_it_reads_changes(needs_of, run, files, edit):
    first = needs_of(run, files)
    assert not first.build
    code = {"src/prices.py": "", "tests/test_new.py": "", "INTRO.md": "Hello.\n"}
    code |= {"shop/__init__.py": files["shop/__init__.py"] + "A = 1\n"} if "shop/__init__.py" in files else {}
    assert needs_of(run, code).install_digest == first.install_digest
    assert needs_of(run, edit).install_digest != first.install_digest


@pytest.mark.parametrize(
    ("run", "files"),
    [
        ("npm ci", package(scripts={"prepare": "husky && tsc"})),
        ("npm ci", package(workspaces=["p/*"]) | {"p/a/package.json": '{"scripts": {"postinstall": "make"}}'}),
        ("cd p/a; npm i", package(workspaces=["p/*"], scripts={"prepare": "make"}) | {"p/a/package.json": "{}"}),
        ("npm --prefix web ci", {"web/package.json": '{"scripts": {"prepare": "tsc"}}'}),
        ("npm ci", package() | {"binding.gyp": ""}),
        ("yarn install", package(dependencies={"a": "file:lib/a"})),
        ("npm ci || make", package()),
        (EITHER.format("make"), PYTHON),
        (EITHER.format("cd web"), PYTHON),
        (EITHER.format("uv venv; elif make; then uv venv"), PYTHON),
        ("pip install -r requirements.txt", INCLUDES),
        (f"{PIP} -r $(ls *.txt)", INCLUDES),
        (f"{PIP} .", PYTHON),
        (f"{PIP} -r requirements.txt", {"requirements.txt": "./lib/a\n"}),
        (f"{PIP} -e .", {"setup.py": "setup(ext_modules=[])"}),
        (f"{PIP} -e .", {"setup.py": "import generate\nsetup()"}),
        (f"{PIP} -e .", {"setup.py": "open('made.py', 'w').write(open('schema').read())"}),
        ("uv sync", {"pyproject.toml": FLIT + "[tool.hatch.build.hooks.custom]"}),
        ("uv sync", {"pyproject.toml": FLIT + "[tool.uv.sources]\na = {path = 'lib/a'}"}),
        ("uv sync", {"pyproject.toml": '[build-system]\nbuild-backend = "maturin"'}),
        ("uv sync --no-editable", PYTHON),
    ],
)
def test_any_other_setup_follows_every_file(needs_of, run, files):
    first = needs_of(run, files)
    assert first.build
    assert needs_of(run, {"src/prices.py": ""}).build_part.digest != first.build_part.digest
