"""What the setup made follows its source, and nothing that a check wrote serves another run."""

import json
import shutil
import subprocess
import sys

import pytest

from support import DOCS_CLAIM, write

IGNORED = {".gitignore": ".venv/\nnode_modules/\ndist/\n*.local\n"}
VENV = f"{sys.executable} -m venv --without-pip .venv"
GOOD = {"run": "grep -q good made.local", "inputs": ["docs/**"]}


@pytest.mark.parametrize(
    "setup",
    [
        {"run": "sh generate.sh"},
        {"run": "make"},
        {"run": ["cp", "schema/state", "made.local"]},
        {"run": "sh generate.sh", "inputs": ["schema/"]},
        {"run": "sh generate.sh", "inputs": ["pytest.ini"]},
        {"run": f"{VENV} && sh generate.sh"},
    ],
)
def test_a_product_follows_its_source(one_check, verdict, setup):
    files = {
        "generate.sh": "cp schema/state made.local\n",
        "Makefile": "made.local:\n\tcp schema/state $@\n",
        "schema/state": "good\n",
    }
    sandbox = one_check(IGNORED | files, setup, **GOOD)
    assert verdict()["status"] == "pass"
    write(sandbox, {"schema/state": "bad\n"})
    assert verdict()["status"] == "fail"
    write(sandbox, {"schema/state": "good\n"})
    assert verdict()["reused"]


def test_the_install_is_kept_while_the_rest_runs_again(one_check, verdict, empty):
    run = f"set -e\necho install >> {empty.tally}\n{VENV}\ncd schema\ncp state ../made.local"
    sandbox = one_check(IGNORED | {"schema/state": "good\n"}, {"run": run}, **GOOD)
    verdict("-j", "1")
    before = empty.runs("install")
    write(sandbox, {"schema/state": "still good\n"})
    assert (verdict("-j", "1")["reused"], empty.state_of("note"), empty.runs("install")) == (False, "proven", before)


@pytest.mark.parametrize(
    "writing",
    [
        "mkdir .venv/extra && echo good > .venv/extra/state",
        "echo good >> .venv/pyvenv.cfg",
        "mkdir .venv/pkg .venv/pkg/__pycache__ && echo good > .venv/pkg/__pycache__/a.pyc",
        "mkdir .venv/__pycache__ && echo good > .venv/__pycache__/state",
        "echo good >> made.local",
        "mkdir -p node_modules/.cache && echo good > node_modules/.cache/state",
    ],
)
def test_what_a_check_wrote_serves_no_other_run(one_check, verdict, writing):
    files = IGNORED | {"check.sh": f"{writing}\n"}
    setup = {"run": f"{VENV} && mkdir node_modules && cp pytest.ini made.local", "inputs": ["pytest.ini"]}
    sandbox = one_check(files, setup, run="sh check.sh; grep -rqsw good .venv/[ep_]* made.local node_modules")
    assert verdict("-j", "1")["status"] == "pass"
    write(sandbox, {"check.sh": ""})
    assert verdict("-j", "1")["status"] == "fail"


@pytest.mark.parametrize("doomed", [".venv", ".venv/bin/activate", "."])
def test_a_scratch_whose_environment_was_deleted_is_set_up_again(one_check, verdict, empty, doomed):
    one_check(IGNORED, {"run": VENV}, run=". .venv/bin/activate")
    verdict()
    place = empty.sandbox("_scratch1") / doomed
    shutil.rmtree(place) if place.is_dir() else place.unlink()
    assert verdict("--rerun")["status"] == "pass"


@pytest.mark.parametrize("script", ["prepare", "postinstall"])
def test_what_npm_builds_follows_the_source(one_check, verdict, monkeypatch, script):
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    package = json.dumps({"scripts": {script: "mkdir -p dist; cp lib/* dist || true"}})
    setup = {"run": "npm install --no-package-lock --no-audit --no-fund", "inputs": ["/package.json"]}
    sandbox = one_check(IGNORED | {"package.json": package, "lib/a": "good\n"}, setup, run="! grep -r bad dist")
    assert verdict()["status"] == "pass"
    write(sandbox, {"lib/a": "bad\n"})
    assert verdict()["status"] == "fail"


def test_one_install_serves_every_sandbox_and_scratch(one_check, verdict, empty):
    run = f"echo install >> {empty.tally}; {VENV}"
    own_path = '. .venv/bin/activate && test "$VIRTUAL_ENV" = "$PWD/.venv" && python -c "" && test -f made.local'
    sandbox = one_check(IGNORED, {"run": f"{run}; cp pytest.ini made.local"}, run=own_path)
    assert verdict()["status"] == "pass"
    (sandbox / ".venv/pyvenv.cfg").write_text("spoilt")
    subprocess.run(own_path, shell=True, cwd=empty.note("other"), check=True)
    assert empty.runs("install") == 1
    empty.commit({"requirements.txt": "six\n"})
    empty.note("third")
    assert empty.runs("install") == 2


def test_an_edited_template_is_not_copied(one_check, empty):
    one_check(IGNORED, {"run": VENV}, run="true")
    [template] = empty.sandbox("").glob("_template*")
    write(template, {".venv/bin/activate": "spoilt", ".venv/extra": ""})
    environment = empty.note("other") / ".venv"
    assert ("spoilt" in (environment / "bin/activate").read_text(), (environment / "extra").exists()) == (False, False)


@pytest.mark.parametrize(
    ("effect", "sign"),
    [
        (r"printf '%s\0' $PWD > .venv/library.so", "grep -qa $PWD .venv/library.so"),
        ("echo more >> settings.local", "grep -q more settings.local"),
    ],
)
def test_an_install_that_a_copy_would_not_match_runs_in_place(verdict, install, empty, effect, sign):
    install("virtualenv", f"{VENV} && {effect}")
    write(empty.root, {"settings.local": ""})
    empty.start({"docs": {"run": sign}}, IGNORED, setup={"run": "virtualenv .venv", "copy": ["*.local"]})
    subprocess.run(sign, shell=True, cwd=empty.note(), check=True)
    assert verdict()["status"] == "pass"


def test_a_failed_install_is_reported_once_and_tried_again_in_the_sandbox(install, empty):
    install("virtualenv", f"echo install >> {empty.tally}; echo No such package; exit 1")
    empty.start({"docs": empty.docs_check}, IGNORED, setup={"run": "virtualenv .venv"})
    assert "No such package" in empty.cl("change", "new", "note", expect=1)["error"]["message"]
    assert empty.runs("install") == 1
    install("virtualenv", VENV)
    empty.contract("note", [DOCS_CLAIM])
    empty.cl("prove", "note", expect=None)
    assert (empty.sandbox("note") / ".venv/pyvenv.cfg").exists()
