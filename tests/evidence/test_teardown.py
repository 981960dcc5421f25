"""Each run has an id, and its teardown follows it however it ends."""

import glob
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from support import CLAIM, FIX, write


@pytest.mark.parametrize(("ending", "status"), [("true", "pass"), ("false", "fail"), ("sleep 600", "error")])
def test_the_teardown_follows_each_run(with_check, empty, ending, status):
    check = {
        "run": f'echo "up $CL_RUN_ID" >> {empty.tally}; {ending}',
        "teardown": ["sh", "-c", f'echo "down $0" >> {empty.tally}', "$CL_RUN_ID"],
    }
    with_check(check | ({"timeout": 2} if status == "error" else {})).note()
    assert empty.cl("prove", "note", expect=None).check("it")["status"] == status
    lines = empty.tally.read_text()
    ids = re.findall(r"up (cl_[0-9a-f]{12})\n", lines)
    assert (len(set(ids)), re.findall(r"down (.*)", lines)) == (2 if status == "fail" else 1, ids)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_teardown_follows_a_stopped_cl(with_check, empty, number):
    os.mkfifo(up := empty.base / "up")
    os.mkfifo(down := empty.base / "down")
    with_check({"run": f"echo $CL_RUN_ID > {up}; sleep 600", "teardown": f"echo Bye; echo $CL_RUN_ID > {down}"}).note()
    with empty.spawn("prove", "note") as proving:
        run_id = up.read_text()
        os.killpg(proving.pid, number)
        assert down.read_text() == run_id
        proving.communicate()


def test_a_teardown_that_fails_is_told_and_its_script_is_seen(with_check):
    check = {"run": "true", "teardown": "sh tools/down.sh", "inputs": ["docs/**"]}
    project = with_check(check, {"tools/down.sh": "echo Still in use; exit 3\n"})
    project.note()
    answer = project.cl("prove", "note")
    assert "teardown of it failed" in answer["notes"][0]
    log = project.run("receipts", "show", answer.check("it")["receipt"]).out
    assert "Still in use\n[the teardown exited with 3]" in log


@pytest.fixture
def postgresql(monkeypatch):
    """A real server, on a socket in a private folder. Gives a function that asks it a query."""
    initdb = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="")
    if not initdb:
        pytest.skip("needs PostgreSQL, which .ci/tools installs")
    monkeypatch.setenv("PATH", f"{Path(initdb).resolve().parent}{os.pathsep}{os.environ['PATH']}")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def as_owner(*words):
            subprocess.run(words, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        as_owner("initdb", "--no-sync", "--auth=trust", "--username=shop", "--no-locale", "data")
        as_owner("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-F -k {folder} -h ''")
        monkeypatch.setenv("PGHOST", folder)
        monkeypatch.setenv("PGUSER", "shop")
        try:
            yield lambda query: subprocess.check_output(["psql", "-Atc", query, "postgres"], text=True).split()
        finally:
            as_owner("pg_ctl", "stop", "-D", "data", "-m", "immediate")


MIGRATING = """\
import subprocess

subprocess.run(["psql", "-v", "ON_ERROR_STOP=1", "-f", "src/tables.txt"], check=True)
subprocess.run(["psql", "-c", "insert into runs default values", "postgres"], check=True)
"""
USING = """\
import subprocess


def test_rounds():
    subprocess.run(["psql", "-c", "select {} from prices"], check=True)
"""


def test_the_recipe_gives_each_run_and_shard_a_fresh_database(empty, postgresql):
    recipes = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
    [recipe] = re.findall(r"(?s)## A database.*?```yaml\n(.*?)```", recipes)
    postgresql("create table runs (id text)")
    schema = "create table prices (amount int{});\n"  # fails in a database that another run has used
    files = {"src/tables.txt": schema.format(""), "tests/conftest.py": MIGRATING}
    project = empty.start(yaml.safe_load(recipe)["checks"], files)
    project.cl("tests")
    for name in ("cents", "euros"):
        work = {"src/tables.txt": schema.format(f", {name} int"), "tests/test_rounding.py": USING.format(name)}
        project.change(name, FIX | work, [CLAIM])
    write(project.sandbox("euros"), {"tests/test_red.py": "def test_red():\n    assert len('a') == 2\n"})

    proofs = [project.spawn("prove", name) for name in ("cents", "euros")]
    said = [proof.communicate() for proof in proofs]
    assert [proof.returncode for proof in proofs] == [0, 1], said
    assert project.cl("status", "cents").claim()["on_base"] == "red"
    assert [failure["test"] for failure in project.cl("status", "euros").check()["failures"]] == [
        "tests/test_red.py::test_red"
    ]
    assert postgresql("select count(*) from runs") == ["8"]  # a baseline, two claims, four shards and one base
    assert postgresql("select datname from pg_database where datname like 'cl%'") == []
