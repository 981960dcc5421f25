"""What an install or a tool reads without the command naming it."""

import io
import json
import shutil
import tarfile

import pytest

from changeloop.contract import needs
from changeloop.contract.config import config_in
from changeloop.sandbox import stages
from changeloop.store.project import Project

from support import write


@pytest.mark.parametrize(
    ("script", "path", "builds"),
    [
        ("setup()", "requirements/base.txt", False),
        ("exec(open('shop/meta.py').read())", "shop/meta.py", False),
        ("(HERE / 'shop' / 'needs').read_text()", "shop/needs", False),
        ("io.open(os.path.join(HERE, 'exchange.txt'))", "exchange.txt", False),
        ("def read(name): return open(name).read()\nread('exchange.txt')", "exchange.txt", False),
        ("def read(name): return open(name).read()\nmap(read, NAMES)", "needs/base.txt", True),
        ("def read(name): name += '.txt'; open(name)\nread('needs/base')", "needs/base.txt", True),
        ("open(f'needs/{name}.txt')", "needs/base.txt", True),
        ("Path(name).read_text()", "needs/base.txt", True),
        ("glob.glob('needs/*')", "needs/base.txt", True),
        ("exec(open('reader.py').read())", "needs/base.txt", True),
    ],
)
def test_an_install_follows_what_setup_py_reads(empty, script, path, builds):
    files = {"setup.py": script, "reader.py": "open('needs/base.txt')", path: "six\n"}
    empty.start(files=files, setup={"run": "uv pip install -e ."})

    def setup_needs():
        project, tree = Project(empty.root), empty.git("rev-parse", "HEAD^{tree}")
        return needs.of_setup(project, config_in(project, tree), tree)

    before = setup_needs()
    empty.commit({path: "idna\n"})
    assert (bool(before.build), setup_needs() != before) == (builds, True)


@pytest.mark.parametrize(("name", "reused"), [("generator", False), ("esbuild", True)])
def test_a_dependencys_install_script_may_read_any_file(empty, verdict, monkeypatch, name, reused):
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    manifest = json.dumps({"name": name, "version": "1.0.0", "scripts": {"postinstall": "true"}}).encode()
    with tarfile.open(empty.base / "dependency.tgz", "w:gz") as archive:
        member = tarfile.TarInfo("package/package.json")
        member.size = len(manifest)
        archive.addfile(member, io.BytesIO(manifest))
    package = json.dumps({"dependencies": {name: f"file:{empty.base}/dependency.tgz"}})
    files = {"package.json": package, ".gitignore": "node_modules/\n"}
    setup = {"run": "npm install --no-package-lock --no-audit --no-fund"}
    sandbox = empty.start({"docs": {"run": "true", "inputs": ["docs/**"]}}, files, setup=setup).note()
    assert verdict()["status"] == "pass"
    write(sandbox, {"schema.json": "{}"})
    assert verdict()["reused"] == reused


@pytest.mark.parametrize("name", ["python", "python3.99"])
def test_uv_is_bound_to_every_python_that_it_may_choose(one_check, verdict, install, name):
    install("uv", "true")
    one_check(run="uv run true")
    verdict()
    install(name, "true")
    assert verdict()["why"] == "the program `python*` changed"


def test_a_tool_that_looks_like_a_version_query_may_need_the_tree(one_check, verdict):
    one_check({"Makefile": "version:\n\t@echo 1\n"}, run="true", tools=["make version"])
    assert verdict()["status"] == "pass"


@pytest.mark.parametrize(("path", "is_built"), [("shop/conversion.py", True), ("shop/_version.py", False)])
def test_only_a_version_module_is_taken_for_part_of_an_install(path, is_built):
    assert stages._holds_a_build({path: "file"}, []) == is_built


def test_what_the_setup_builds_from_is_not_unchecked(one_check, empty):
    setup = {"run": "cp src/prices.py made.local", "inputs": ["src/"]}
    write(one_check(setup=setup, run="test -s made.local", inputs=["docs/**"]), {"src/prices.py": "A = 1\n"})
    assert "unchecked" not in empty.cl("prove", "note").codes
