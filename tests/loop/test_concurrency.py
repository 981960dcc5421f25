"""Many checks and many changes at once."""

import os

from support import write


def finish(*processes):
    return [(process.communicate(timeout=120), process.returncode)[1] for process in processes]


def alone(empty):
    """A command that fails if another like it runs at the same time, and dwells long enough to meet one."""
    return f"mkdir {empty.base}/busy && git count-objects && seq 200000 | cksum && rmdir {empty.base}/busy"


def test_checks_run_side_by_side_each_with_its_own_port(empty):
    os.mkfifo(empty.base / "pipe")
    checks = {
        "docs": {"run": f"echo $CL_PORT > {empty.base}/pipe", "timeout": 60},
        "other": {"run": f'read port < {empty.base}/pipe; test "$port" -ne "$CL_PORT"', "timeout": 60},
    }
    empty.start(checks).note()
    assert empty.cl("prove", "note")["state"] == "proven"


def test_a_check_waits_for_those_it_needs(empty):
    checks = {"after": {"run": empty.counted("after", "true"), "needs": ["docs"]}, "docs": empty.docs_check}
    sandbox = empty.start(checks).note(files={"docs/note.md": "TODO\n"})
    assert empty.cl("prove", "note", expect=1).check("after")["status"] == "missing"
    write(sandbox, {"docs/note.md": "Done.\n"})
    empty.cl("prove", "note")
    assert empty.tally.read_text().split()[-2:] == ["docs", "after"]


def test_exclusive_checks_never_overlap_across_changes(empty):
    empty.start({name: {"run": alone(empty), "exclusive": "database"} for name in ("docs", "other")})
    empty.note("one"), empty.note("two")
    assert finish(empty.spawn("prove", "one"), empty.spawn("prove", "two")) == [0, 0]


def test_the_limit_on_jobs_holds_across_processes(empty):
    empty.start({name: {"run": alone(empty)} for name in ("docs", "other")}, jobs=1)
    empty.note("one"), empty.note("two")
    assert finish(empty.spawn("prove", "one", "-j", "4"), empty.spawn("prove", "two")) == [0, 0]


def test_a_second_caller_waits_for_the_same_key_and_reuses_it(empty):
    pipe = empty.base / "pipe"
    os.mkfifo(pipe)
    empty.start({"docs": {"run": empty.counted("docs", f"read go < {pipe}")}}).note()
    first = empty.spawn("prove", "note")
    with pipe.open("w") as go:
        second = empty.spawn("prove", "note")
        assert "Waiting" in second.stderr.readline()
        go.write("go\n")
    assert (finish(first, second), empty.runs("docs")) == ([0, 0], 1)


def test_a_slow_suite_is_deferred_to_land_and_a_named_one_to_its_claim(empty):
    slow = {"run": "test ! -e docs/bad.md", "when": "land"}
    empty.start({"docs": empty.docs_check, "slow": slow, "rare": {"run": "false", "when": "named"}})
    empty.note("good"), empty.note("bad")
    assert [check["status"] for check in empty.accept("bad")["checks"]] == ["pass", "deferred"]
    assert empty.cl("land", "bad", expect=1).check("slow")["status"] == "fail"
    assert empty.land("good").check("slow")["status"] == "pass"
    empty.change("rare", {}, [{"id": "rare", "says": "Rare", "check": "rare"}])
    assert empty.cl("prove", "rare", expect=1).check("rare")["status"] == "fail"


def test_changes_open_and_land_from_many_processes(quick):
    names = ["a", "b", "c"]
    assert finish(*(quick.spawn("change", "new", name) for name in names)) == [0, 0, 0]
    for name in names:
        write(quick.sandbox(name), {f"docs/{name}.md": "Notes.\n"})
        quick.contract(name, [])
        quick.accept(name)
    assert finish(*(quick.spawn("land", name) for name in names)) == [0, 0, 0]
    assert quick.git("ls-files", "docs/?.md").split() == ["docs/a.md", "docs/b.md", "docs/c.md"]
    assert quick.cl("log", "--verify")["verified"]


def test_a_batch_costs_one_run(quick):
    for number in range(8):
        quick.note(f"note-{number}")
        quick.accept(f"note-{number}")
    runs = quick.runs("docs")
    assert {change["state"] for change in quick.cl("land", "--all")["changes"]} == {"archived"}
    assert quick.runs("docs") == runs + 1
    assert (quick.git("rev-list", "--count", "main"), len(quick.git("reflog", "main").split("\n"))) == ("9", 2)


def test_a_batch_is_bisected_to_its_culprit_and_the_rest_lands(empty):
    project = empty.start({"docs": {"run": "test ! -e docs/a.md -o ! -e docs/c.md"}})
    for name in "abcd":
        project.note(name)
        project.accept(name)
    project.note("clash", {"docs/b.md": "Other notes.\n"})
    project.accept("clash")
    project.note("unseen")
    changes = project.cl("land", *"abcd", "clash", "unseen", expect=1)["changes"]
    outcomes = [change["error"]["code"] if "error" in change else change["state"] for change in changes]
    assert outcomes == ["archived", "archived", "candidate-fails", "archived", "conflict", "not-proven"]


def test_a_target_that_moves_during_the_checks_gets_a_new_candidate(empty):
    meddle = f"cd {empty.root}; test -e late.md || {{ echo > late.md; git add late.md; git commit -qm Late; }}"
    project = empty.start({"docs": empty.docs_check, "slow": {"run": empty.counted("slow", meddle), "when": "land"}})
    project.note()
    project.land("note")
    assert (project.git("log", "--format=%s", "-2").split(), project.runs("slow")) == (["Note", "Late"], 2)
