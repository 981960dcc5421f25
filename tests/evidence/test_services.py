import os
import select
import socket

import pytest

from changeloop.proof.artifacts import MOST_FILES

SERVER = 'exec python -m http.server "$CL_PORT" --bind 127.0.0.1'
FETCH = """python -c 'import os, urllib.request as web
print(web.urlopen("http://127.0.0.1:" + os.environ["CL_PORT"] + "/docs/guide.md").read())'"""


def test_a_service_serves_the_tree_and_is_stopped(with_check, empty, artifacts):
    service = {"run": f"echo $$ > {empty.base}/pid; {SERVER}", "ready": "/docs/guide.md"}
    project = with_check({"run": f"{FETCH} | grep Served", "service": service})
    project.note(files={"docs/guide.md": "Served.\n"})
    check = project.cl("prove", "note").check("it")
    assert b"GET /docs/guide.md" in artifacts(project, check)["service.log"]
    with pytest.raises(ProcessLookupError):
        os.kill(int((project.base / "pid").read_text()), 0)


@pytest.mark.parametrize(
    ("service", "note"),
    [
        ({"run": "echo no such module; exit 3"}, "exited with 3 before it was ready"),
        ({"run": "tail -f /dev/null", "timeout": 0.2}, "never ready"),
        ({"run": SERVER, "ready": "/nowhere", "timeout": 1}, "never ready"),
    ],
)
def test_a_service_that_is_never_ready_is_an_error(with_check, empty, service, note):
    project = with_check({"run": empty.counted("it", "true"), "service": service})
    project.note()
    check = project.cl("prove", "note", expect=1).check("it")
    assert (check["status"], project.runs("it")) == ("error", 0)
    assert note in check["note"]


def test_a_stranger_on_the_port_is_an_error(with_check, empty):
    os.mkfifo(told := empty.base / "port")
    project = with_check({"run": "true", "service": {"run": f"echo $CL_PORT > {told}; tail -f /dev/null"}})
    project.note()
    with told.open("r+b", buffering=0) as port, project.spawn("prove", "note", "--json") as proving:
        assert port in select.select([port, proving.stdout], [], [])[0], proving.communicate()
        with socket.create_server(("127.0.0.1", int(port.read(16)))):
            out, _ = proving.communicate(timeout=120)
    assert proving.returncode == 1
    assert "another program" in out


def test_artifacts_are_bounded_and_no_link_is_followed(with_check, empty, artifacts):
    (empty.base / "private").write_text("mine")
    run = f"""mkdir shots; echo a > shots/a.txt; ln -s {empty.base}/private shots/b.txt; ln -s {empty.base} shots/up
              for n in $(seq {MOST_FILES}); do echo $n > "$CL_ARTIFACTS/z$n"; done"""
    project = with_check({"run": run, "artifacts": ["shots", "shots/up/private"]})
    project.note()
    check = project.cl("prove", "note").check("it")
    kept = artifacts(project, check)
    assert ([name for name in kept if name.startswith("shots")], len(kept)) == (["shots/a.txt"], MOST_FILES)
    assert "did not keep" in project.cl("receipts", "show", check["receipt"])["receipt"]["log"]
