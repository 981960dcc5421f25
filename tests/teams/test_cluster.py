"""A real Dask scheduler with two worker processes, all on loopback."""

import os
import signal

import pytest

from support import write


@pytest.fixture
def cluster(tmp_path):
    from distributed import LocalCluster

    loopback = "127.0.0.1:0"
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=loopback,
        worker_dashboard_address=loopback,
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path / "workers",
        env={"ON_WORKER": "yes"},
    ) as cluster:
        yield cluster


def test_checks_run_on_workers_and_a_lost_worker_never_passes(empty, cluster, monkeypatch):
    pipe = empty.base / "pipe"
    os.mkfifo(pipe)
    worker_pid = "$(ps -o ppid= -p $PPID)"
    checks = {
        "docs": {
            "run": 'test "$ON_WORKER$DECLARED$PRIVATE" = yesone && test -e docs/note.md',
            "env": ["DECLARED"],
            "pass_env": ["ON_WORKER", "PRIVATE"],
            "tools": ["git --version"],
        },
        "struck": {"run": f"if mkdir {empty.base}/first; then echo {worker_pid} > {pipe}; sleep 600; fi; echo again"},
        "slow": {"run": 'test "$ON_WORKER" = yes', "pass_env": ["ON_WORKER"], "when": "land"},
        "unlike": {"run": "true", "tools": ['echo "$ON_WORKER"'], "pass_env": ["ON_WORKER"], "when": "named"},
    }
    project = empty.start(checks)
    write(project.note(), {"docs/more.md": "More.\n"})
    monkeypatch.setenv("DECLARED", "one")
    monkeypatch.setenv("PRIVATE", "two")
    monkeypatch.delenv("ON_WORKER", raising=False)
    on = ("--on", cluster.scheduler_address)

    proving = project.spawn("prove", "note", *on)
    os.kill(int(pipe.read_text()), signal.SIGKILL)
    assert (proving.communicate(timeout=120), proving.returncode)[1] == 0
    status = project.cl("status", "note")
    assert "again" in project.cl("receipts", "show", status.check("struck")["receipt"])["receipt"]["log"]
    worker = project.cl("receipts", "show", status.check("docs")["receipt"])["receipt"]["worker"]
    assert worker["tools"]["git --version"].startswith("git version")
    assert worker["address"].startswith("tcp://127.0.0.1")

    unlike = project.cl("prove", "note", "--check", "unlike", *on, expect=1, fresh=True).check("unlike")
    assert (unlike["status"], "the output of `echo" in unlike["note"]) == ("error", True)
    project.cl("accept", "note", "--yes")
    assert project.cl("land", "note", *on, fresh=True).check("slow")["status"] == "pass"
    assert not list(project.sandbox("").glob("_scratch*"))


def test_shards_spread_over_the_workers(empty, cluster):
    pipe, met = empty.base / "pipe", empty.base / "met"
    os.mkfifo(pipe)
    # Each shard waits for the other, and a worker has one thread.
    meet = f"if mkdir {met}; then cat {pipe}; else echo > {pipe}; fi"
    report = """echo "<testsuite>$(printf '<testcase name="a" file="%s"/>' "$@")</testsuite>" > "$CL_REPORT\""""
    files = {"run.sh": f"[ $# = 2 ] || {{ {meet}; }}; {report}", "tests/test_more.py": ""}
    check = {"run": "sh run.sh tests/*.py", "run_tests": "sh run.sh {files}", "report": "junit", "shards": 2}
    project = empty.start({"docs": check | {"timeout": 60}}, files)
    project.cl("tests")
    project.note()
    assert (
        project.cl("prove", "note", "--on", cluster.scheduler_address, fresh=True).check("docs")["counts"]["pass"] == 2
    )
    assert met.exists()


def test_a_bad_address_is_refused(quick):
    quick.note()
    assert quick.cl("prove", "note", "--on", "nonsense://", expect=1, fresh=True).error == "cluster-unreachable"


def test_copied_files_rule_a_cluster_out(empty, cluster):
    project = empty.start({"docs": empty.docs_check}, setup={"copy": ["a.local"]})
    project.note()
    assert project.cl("prove", "note", "--on", cluster.scheduler_address, expect=1).error == "cluster-unfit"
