import socket

import pytest

from changeloop.sandbox import isolation

from support import write


def test_an_isolated_check_has_no_network_and_writes_only_its_scratch(with_check, empty, artifacts):
    if obstacle := isolation.obstacle():
        pytest.skip(f"{obstacle}; .ci/tools installs it")
    with socket.create_server(("127.0.0.1", 0)) as own_server:
        attempts = {
            "network": f"bash -c ': </dev/tcp/127.0.0.1/{own_server.getsockname()[1]}'",
            "checkout": f"touch {empty.root}/.git/escaped",
            "pointer": "test -w .git",
            "scratch": "touch made.local && git rev-parse HEAD",
        }
        run = "\n".join(f'if {attempt}; then touch "$CL_ARTIFACTS/{name}"; fi' for name, attempt in attempts.items())
        checks = {"docs": empty.docs_check, "open": {"run": run}, "walled": {"run": run, "isolate": True}}
        empty.start(checks=checks).note()
        answer = empty.cl("prove", "note")
    assert set(artifacts(empty, answer.check("open"))) == set(attempts)
    assert set(artifacts(empty, answer.check("walled"))) == {"scratch"}


def test_where_bubblewrap_cannot_start_the_check_does_not_run(with_check, empty):
    project = with_check({"run": empty.counted("it", "true"), "isolate": True})
    project.note()
    write(project.base, {"bin/bwrap": "#!/bin/sh\necho No permissions to create a namespace >&2; exit 1\n"})
    (project.base / "bin/bwrap").chmod(0o755)
    check = project.cl("prove", "note", expect=1, env={"PATH": f"{project.base}/bin:/usr/bin:/bin"}).check("it")
    assert (check["status"], project.runs("it")) == ("error", 0)
    assert "No permissions" in check["note"]
