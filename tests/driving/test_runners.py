"""Several runners, and runners that are interrupted or killed."""

import json
import os
import select
import signal
from collections import Counter
from pathlib import Path

import psutil
import pytest

from support import DOCS_CLAIM, write


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def hanging(stage):
    """It has a child in its process group, and one in a session of its own."""
    return f"sleep 600 & near=$!; setsid sleep 600 & {stage.signal('$CL_CHANGE $$ $near $!')}; wait"


@pytest.mark.parametrize(("which", "number"), [("note", signal.SIGINT), ("--all", signal.SIGTERM)])
def test_an_interrupt_ends_all_that_the_agent_started_and_loses_nothing(stage, which, number):
    project = stage.start("note", budget={"attempts": 1})
    runner = project.spawn("run", which, "--agent", stage.agent(f"echo Half | tee docs/half.md; {hanging(stage)}"))
    _, *pids = stage.wait()
    assert project.cl("run", "note", "--agent", "true", expect=1).error == "claimed"
    assert project.cl("run", "--all", "--agent", "true")["changes"] == []
    runner.send_signal(number)
    runner.communicate(timeout=60)
    assert (runner.returncode, all(map(is_gone, pids))) == (130, True)
    [attempt] = project.cl("status", "note")["attempts"]
    assert (attempt["ending"], Path(attempt["log"]).read_text()) == ("interrupted", "Half\n")
    assert project.cl("run", "note", "--agent", stage.agent(stage.finish))["state"] == "proven"
    assert (project.sandbox("note") / "docs/half.md").exists()


def test_ten_changes_under_two_runners_of_which_one_is_killed_are_each_proven_once(stage):
    names = [f"note-{number}" for number in range(10)]
    project = stage.start(*names, notify=stage.notify)
    doomed = project.spawn("run", "--all", "-j", "2", "--agent", stage.agent(hanging(stage), "doomed"))
    held = {name: pids for name, *pids in (stage.wait(), stage.wait())}
    for name, pids in held.items():
        write(project.base, {f"pids-{name}": ",".join(pids)})
    # The survivor's agents go on only once the other runner is dead, and note any process of its that still lives.
    gate, beside = project.base / "gate", project.base / "beside"
    look = f'ps -o stat= -p "$(cat {project.base}/pids-$CL_CHANGE)" 2>/dev/null | grep -v Z >> {beside}'
    body = f"{stage.signal('started')}; until [ -e {gate} ]; do sleep 0.05; done; {look}; {stage.finish}"
    survivor = project.spawn("run", "--all", "-j", "2", "--json", "--agent", stage.agent(body))
    stage.wait()
    doomed.kill()
    doomed.communicate(timeout=60)
    gate.touch()
    out, err = survivor.communicate(timeout=300)
    assert survivor.returncode == 0, out + err

    assert (project.runs("doomed"), project.runs("agent"), beside.read_text()) == (2, 10, "")
    assert all(is_gone(pid) for pids in held.values() for pid in pids)
    changes = project.cl("status")["changes"]
    assert {each["change"]: (each["state"], [one["ending"] for one in each["attempts"]]) for each in changes} == {
        name: ("proven", ["lost"] * (name in held) + ["finished"]) for name in names
    }
    proofs = Counter(each["change"] for each in project.cl("log")["entries"] if each["event"] == "prove")
    assert proofs == Counter(each["change"] for each in stage.events()) == Counter(names)


def test_work_whose_proof_was_cut_short_is_proven_without_another_agent(stage):
    project, once = stage.project, stage.project.base / "once"
    project.docs_check["run"] = f"[ -e {once} ] || {{ touch {once}; {stage.signal('checking')}; sleep 600; }}"
    stage.start("note")
    runner = project.spawn("run", "note", "--agent", stage.agent(stage.finish))
    stage.wait()
    runner.kill()
    runner.communicate(timeout=60)
    assert (project.cl("run", "note", "--agent", stage.agent("true"))["state"], project.runs("agent")) == ("proven", 1)


def test_a_change_that_is_answered_while_others_run_is_taken_again(stage):
    project, gate = stage.project, stage.project.base / "gate"
    stage.start("asks", "slow", notify=stage.signal("notified"))
    asking = f'[ "$CL_ATTEMPT" = 1 ] && exec {stage.cl} ask Which'
    body = f'case "$CL_CHANGE" in asks) {asking};; slow) until [ -e {gate} ]; do sleep 0.05; done;; esac'
    runner = project.spawn("run", "--all", "--agent", stage.agent(f"{body}; {stage.finish}"))
    stage.wait()
    project.cl("answer", "asks", "Any", "--yes")
    gate.touch()
    out, err = runner.communicate(timeout=120)
    assert (runner.returncode, project.state_of("asks"), project.runs("agent")) == (0, "proven", 3), out + err


def test_a_child_waits_for_its_parent_and_starts_from_its_work(stage):
    project = stage.start("base")
    project.cl("change", "new", "top", "--why", "More notes", "--parent", "base")
    project.contract("top", [DOCS_CLAIM])
    stuck = project.cl("run", "--all", "--agent", stage.agent(f"{stage.cl} ask Which"), expect=1)
    assert ([each["change"] for each in stuck["changes"]], stuck["next"]["owner"]) == (["base"], "human")
    assert "builds on base" in stuck["notes"][0]

    project.cl("answer", "base", "Any", "--yes")
    done = project.cl("run", "--all", "--agent", stage.agent(stage.finish))
    assert [(each["change"], each["state"]) for each in done["changes"]] == [("base", "proven"), ("top", "proven")]
    assert ((project.sandbox("top") / "docs/base.md").read_text(), project.runs("agent")) == ("Done.\n", 3)


def test_a_killed_runner_leaves_no_process_even_if_no_other_follows(stage):
    project = stage.start("note")
    os.mkfifo(held := project.base / "held")
    runner = project.spawn("run", "note", "--agent", stage.agent(f"exec 3> {held}; {hanging(stage)}"))
    with held.open() as pipe:
        stage.wait()
        runner.kill()
        runner.communicate(timeout=60)
        assert select.select([pipe], [], [], 60)[0], "a process of the agent still has the pipe open"


def test_an_interrupt_ends_a_check_that_the_agent_started_from_a_group_of_its_own(stage):
    project = stage.project
    os.mkfifo(held := project.base / "held")
    project.docs_check["run"] = f"exec sleep 600 3> {held}"
    stage.start("note")
    runner = project.spawn("run", "note", "--agent", stage.agent(f"setsid {stage.cl} prove & wait"))
    with held.open() as pipe:
        runner.terminate()
        runner.communicate(timeout=60)
        assert select.select([pipe], [], [], 60)[0], "the check still has the pipe open"


def test_abandoning_a_change_ends_its_agent(stage):
    project = stage.start("note")
    runner = project.spawn("run", "note", "--json", "--agent", stage.agent(hanging(stage)))
    _, *pids = stage.wait()
    project.cl("change", "abandon", "note")
    step = json.loads(runner.communicate(timeout=60)[0])["next"]
    assert (runner.returncode, all(map(is_gone, pids)), step["command"]) == (1, True, "cl change restore note")
