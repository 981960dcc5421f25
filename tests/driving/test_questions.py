"""`cl ask` and `cl answer`, and what a driven agent may not decide."""

import json
import shlex

import pytest

from support import CL, Project


def test_a_question_stops_the_change_everywhere_until_a_person_answers(stage):
    project = stage.start(notify=stage.notify)
    sandbox = project.note()
    project.accept("note")
    for _ in range(2):
        project.cl("ask", "Net or gross?", "--option", "Net", "--option", "-it's $gross", cwd=sandbox)
    for command, code in (("status", 0), ("prove", 1), ("land", 1)):
        stopped = project.cl(command, "note", expect=code)
        assert (stopped.blockers, stopped["next"]["owner"]) == ({"question-open"}, "human")
    assert project.cl("waive", "note", "question-open", "--reason", "No", "--yes", expect=1).error == "not-waivable"
    assert [each["question"]["text"] for each in stage.events() if each["event"] == "question"] == ["Net or gross?"]

    _, _, *chosen = shlex.split(stopped["next"]["options"][1]["command"])
    assert project.cl("answer", "note", "Net", expect=1).error == "needs-person"
    assert project.cl("answer", "note", "Net", "--yes", env={"CURSOR_AGENT": "1"}, expect=1).error == "needs-person"
    assert project.run("answer", "--yes", *chosen).code == 0
    assert project.cl("status", "note")["questions"][0]["answer"]["text"] == "-it's $gross"
    assert project.cl("answer", "note", "Again", "--yes", expect=1).error == "no-question"
    assert project.cl("land", "note")["state"] == "archived"


def test_asking_ends_a_run_and_costs_no_attempt(stage):
    project = stage.start("note", budget={"attempts": 1}, notify=stage.notify)
    asking = stage.agent(f"{stage.cl} ask 'Which prices?' --option Net --option Gross")
    for _ in range(2):
        assert "Which prices?" in project.cl("run", "note", "--agent", asking, expect=1)["next"]["why"]
    terminal = project.at_terminal("answer", "note")
    terminal.expect_exact("2. Gross")
    terminal.sendline("2")
    terminal.read()
    assert terminal.wait() == 0
    project.cl("run", "note", "--agent", stage.agent(stage.finish))
    assert (project.runs("agent"), "answered: Gross" in stage.brief(2)) == (2, True)
    assert [each["event"] for each in stage.events()] == ["question", "ready"]


@pytest.mark.parametrize("words", [[" "], ["x" * 10_001], ["note", "Which", "prices"], ["Which?", "--option", ""]])
def test_a_bad_question_is_refused(quick, words):
    assert quick.cl("ask", *words, cwd=quick.note(), expect=2).error == "usage"
    assert not quick.cl("status", "note").blockers


def test_a_driven_agent_decides_nothing_even_without_its_mark(stage):
    project = stage.start("note")
    for name in ("ready", "asks"):
        project.note(name)
        project.cl("prove", name)
    project.cl("ask", "asks", "May I?")
    decisions = ["accept ready", "land ready", "approve note", "waive note docs --reason x", "answer asks Yes"]
    answers = project.base / "answers"
    tries = [f"{stage.cl} {words} --yes --json >> {answers}" for words in (*decisions, "run asks --agent true")]
    bare = f"exec env -u CL_DRIVEN {shlex.join(CL)} accept ready --yes --json >> {answers}"
    project.cl("run", "note", "--agent", stage.agent("\n".join([*tries, stage.finish, bare])))
    assert answers.read_text().count('"code": "needs-person"') == 7
    assert (project.state_of("ready"), project.cl("status", "asks").blockers) == ("proven", {"question-open"})


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("cl ask 'May I accept?' --option accept", "allow"),
        ("cl answer note Yes --yes", "deny"),
        ("cl run note --renew --yes", "deny"),
        ("cl run note --agent claude", "ask"),
        ("cl run note --agent 'cl accept note --yes'", "deny"),
        ("cl comment add note a.py:1 Why", "deny"),
        ("cl comment reply note 1 Because", "allow"),
    ],
)
def test_the_guard_knows_whose_each_command_is(quick, command, verdict):
    assert quick.cl("guard", "check", command, expect=None)["verdict"] == verdict


@pytest.mark.parametrize("place", ["check", "setup"])
def test_a_check_or_a_setup_decides_nothing_in_its_own_project_but_may_in_another(stage, place):
    project, other = stage.project, Project(stage.project.base / "other")
    other.start({"docs": other.docs_check}).note("ready")
    other.cl("prove", "ready")
    code = "[ ! -e docs/own.sh ] || sh docs/own.sh"
    if place == "check":
        project.docs_check["run"] = code
    stage.start(**{"setup": {"run": code, "inputs": ["docs/**"]}} if place == "setup" else {})
    project.note("ready")
    project.cl("prove", "ready")
    answers = project.base / "answers"
    accept = f"{stage.cl} -C {project.root} accept ready --yes --json >> {answers}"
    tries = [accept, f"env -u CL_STARTED_BY {accept}"]
    project.note("sly", {"docs/own.sh": "\n".join([*tries, f"{stage.cl} -C {other.root} accept ready --yes; true"])})
    project.cl("prove", "sly", expect=None)
    assert {json.loads(line)["error"]["code"] for line in answers.read_text().splitlines()} == {"needs-person"}
    assert (project.state_of("ready"), other.state_of("ready")) == ("proven", "accepted")


def test_the_notifier_is_the_persons_own_script(stage):
    project = stage.start(notify=f"{stage.cl} accept note --yes")
    project.note()
    project.cl("prove", "note")
    assert project.state_of("note") == "accepted"


@pytest.mark.parametrize("starter", ["agent", "run", "teardown"])
def test_neither_a_driven_agent_nor_a_check_moves_the_target(stage, starter):
    project, answers = stage.project, stage.project.base / "answers"
    if starter != "agent":
        project.docs_check[starter] = "[ ! -e docs/own.sh ] || sh docs/own.sh"
    stage.start("note")
    project.note("old")
    project.land("old")
    project.note("ready")
    project.accept("ready")
    commands = ["land ready", "land --all", "land --undo old", "deliver ready", "change abandon ready"]
    script = "\n".join(f"{stage.cl} -C {project.root} {words} --json >> {answers}" for words in commands)
    before = project.everything()
    if starter == "agent":
        project.cl("run", "note", "--agent", stage.agent(f"{script}\n{stage.finish}"))
    else:
        project.note("sly", {"docs/own.sh": f"{script}; true"})
        project.cl("prove", "sly", expect=None)
    assert {json.loads(line)["error"]["code"] for line in answers.read_text().splitlines()} == {"needs-person"}
    assert (project.everything(), project.state_of("ready")) == (before, "accepted")


def test_an_option_stays_on_one_line(stage):
    project = stage.start("note")
    options = ["--option", "Net", "--option", "Gross\nprices"]
    asked = project.cl("ask", "Which?", *options, cwd=project.sandbox("note"), expect=None)
    assert "Gross prices" in asked.out
