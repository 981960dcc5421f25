"""A person's decisions, risk, and the ledger that records them."""

import shutil

import pexpect
import pytest
import yaml

from support import CLAIM, DOCS_CLAIM, FIX, write

KEPT = DOCS_CLAIM | {"kind": "kept"}
LENIENT = {"high": "unattended"}


def ended(terminal):
    terminal.expect(pexpect.EOF)
    terminal.close()
    return terminal.exitstatus


def test_consent_is_never_inferred(quick):
    quick.note()
    quick.cl("prove", "note")
    assert quick.cl("land", "note", expect=1).error == "not-accepted"
    assert quick.cl("accept", "note", expect=1, stdin="y\n").error == "needs-person"
    for mark in ("CLAUDECODE", "CODEX_SANDBOX", "GEMINI_CLI"):
        assert quick.cl("accept", "note", "--yes", expect=1, env={mark: "1"}).error == "needs-person"
    assert ended(quick.at_terminal("accept", "note", env={"CURSOR_AGENT": "1"})) == 1
    assert quick.cl("accept", "note", "--yes")["acceptance"]["level"] == "unattended"


def test_an_edit_voids_acceptance_but_a_tick_or_a_commit_does_not(quick):
    sandbox = quick.note()
    write(sandbox, {"openspec/changes/note/tasks.md": "- [ ] 1.1 Write\n"})
    quick.accept("note")
    quick.commit({"openspec/changes/note/tasks.md": "- [x] 1.1 Write\n"}, cwd=sandbox)
    assert quick.state_of("note") == "accepted"
    write(sandbox, {"openspec/changes/note/proposal.md": "## Why\n\nAnother reason.\n"})
    assert quick.state_of("note") == "proven"


def test_a_decision_written_by_hand_does_not_count(empty):
    project = empty.start({"docs": empty.docs_check})
    project.note()
    project.accept("note")
    record = project.state / "changes/note.json"
    record.write_text(record.read_text().replace("unattended", "terminal"))
    assert project.state_of("note") == "proven"


def test_the_screen_leads_with_what_needs_attention_and_then_shows_only_what_is_new(empty):
    project = empty.start(acceptance={"low": "terminal"})
    human = {"id": "reads", "says": "The total reads well", "check": "human"}
    sandbox = project.change(files=FIX | {"tests/conftest.py": ""}, claims=[CLAIM, human])
    project.cl("prove", "round")
    assert project.cl("accept", "round", "--yes", expect=1).error == "level-too-low"
    terminal = project.at_terminal("accept", "round", env={"CLAUDECODE": "1"})
    for words in (
        "Needs your attention",
        "conftest.py steers",
        "Only you can judge",
        "Claims",
        "test_rounds",
        "+    return round",
        "[y/N]",
    ):
        terminal.expect_exact(words)
    terminal.sendline("r")
    terminal.sendline("Explain it in the guide")
    assert ended(terminal) == 1
    assert "Explain it in the guide" in project.cl("status", "round").finding("rejected")["message"]

    write(sandbox, {"docs/guide.md": "Totals are rounded.\n"})
    project.cl("prove", "round")
    terminal = project.at_terminal("land", "round")
    terminal.expect_exact("Changed since you looked")
    terminal.expect_exact("[y/N]")
    assert ("+Totals are rounded." in terminal.before, "return round" in terminal.before) == (True, False)
    terminal.sendline("d")
    terminal.expect_exact("+    return round")
    terminal.sendline("y")
    assert ended(terminal) == 0
    assert project.proof("round")["acceptance"]["level"] == "terminal"


def test_bare_accept_walks_through_every_proven_change(quick):
    for name in ("one", "two"):
        quick.note(name)
        quick.cl("prove", name)
    quick.note("unproven")
    terminal = quick.at_terminal("accept")
    for name, reply in (("one", ""), ("two", "y")):
        terminal.expect_exact(f"Accept {name}?")
        terminal.sendline(reply)
    assert ended(terminal) == 0
    assert [change["state"] for change in quick.cl("status")["changes"]] == ["proven", "accepted", "building"]


def test_a_running_check_has_a_live_line(quick):
    quick.note()
    terminal = quick.at_terminal("prove", "note")
    terminal.expect(r"0:00:0\d.*docs: docs/note.md changed")
    assert ended(terminal) == 0


def test_a_delegated_tier_lands_by_policy_unless_a_person_must_judge(empty):
    project = empty.start({"docs": empty.docs_check}, acceptance=dict.fromkeys(("low", "medium", "high"), "none"))
    project.change("login", {"src/login.py": ""}, [KEPT])
    assert project.cl("prove", "login")["next"]["owner"] == "agent"
    project.cl("land", "login")
    assert (
        project.proof("login")["acceptance"]
        == project.proof("login")["approval"]
        == {"by": "by policy", "level": "none"}
    )
    project.change("look", {"docs/look.md": "Look.\n"}, [{"id": "look", "says": "It looks right", "check": "human"}])
    assert project.cl("prove", "look").claim("look")["status"] == "deferred"
    project.cl("land", "look", expect=1)
    assert project.land("look").claim("look")["status"] == "pass"


def test_each_path_gets_its_tier_by_whole_words(empty):
    project = empty.start({"docs": empty.docs_check}, risk={"high": {"paths": ["billing/**"]}})
    sandbox = project.note(files={})
    tiers = {
        "low": ["src/author.py", "src/secretary.py", "docs/login.md", "src/circle.py"],
        "medium": ["package.json", "api/shop.proto", "Dockerfile"],
        "high": [
            "src/UserAuth.ts",
            "src/auth_token.py",
            "db/migrations/1.sql",
            ".github/workflows/ci.yml",
            "billing/tax.py",
        ],
    }
    for tier, paths in tiers.items():
        for path in paths:
            write(sandbox, {path: "x"})
            status = project.cl("status", "note")
            assert (status["risk"], [reason["path"] for reason in status["risk_reasons"]]) == (
                tier,
                [path] * (tier != "low"),
            )
            write(sandbox, {path: None})


def test_size_never_sets_the_tier(quick):
    quick.note(files={"docs/table.py": "row = 1\n" * 2000})
    proof = quick.cl("prove", "note")
    assert (proof["risk"], proof.codes) == ("low", {"oversized"})


def test_medium_risk_asks_for_specs_named_tests_and_its_checks(empty):
    checks = {"unit": empty.unit_check, "docs": empty.docs_check | {"when": "named"}}
    project = empty.start(checks, risk={"medium": {"checks": ["docs"]}})
    claim = {"id": "bump", "says": "As before", "check": "unit"}
    project.change(files={"requirements.txt": "a==2\n"}, claims=[claim])
    assert project.cl("prove", "round", expect=1).blockers == {"spec-needed", "tests-needed"}
    project.contract("round", [claim | {"kind": "kept"}])
    assert project.cl("prove", "round").check("docs")["status"] == "pass"


def test_an_approved_contract_is_pinned_and_an_amendment_is_shown(empty):
    project = empty.start({"docs": empty.docs_check}, acceptance=LENIENT)
    project.change("login", {"src/login.py": ""}, [KEPT])
    assert project.cl("prove", "login", expect=1)["next"]["command"] == "cl approve login"
    project.cl("waive", "login", "approval-needed", "--reason", "Hurry", "--yes", expect=1)
    assert project.cl("approve", "login", "--yes")["state"] == "proven"
    project.contract("login", [KEPT | {"says": "Less than before"}])
    assert project.cl("prove", "login", expect=1).blockers == {"contract-edited"}
    assert project.cl("change", "amend", "login", "--why", "It was too much").blockers == {"approval-needed"}
    terminal = project.at_terminal("approve", "login")
    for words in ("It was too much", "+  says: Less than before", "[y/N]"):
        terminal.expect_exact(words)
    terminal.sendline("y")
    assert (ended(terminal), project.state_of("login"), project.runs("docs")) == (0, "proven", 1)


def test_a_waiver_is_shown_everywhere_lapses_and_can_be_revoked(quick):
    sandbox = quick.note(files={"docs/note.md": "TODO\n"})
    quick.cl("prove", "note", expect=1)
    waive = ("waive", "note", "docs", "--reason", "Next week", "--yes")
    quick.cl(*waive[:3], "--yes", expect=2)
    assert quick.cl(*waive).claim("tidy")["status"] == "waived"
    assert quick.cl("waive", "note", "docs", "--revoke", "--yes")["state"] == "building"
    quick.cl(*waive)
    write(sandbox, {"docs/more.md": "TODO\n"})
    quick.cl("prove", "note", expect=1)
    quick.cl(*waive)
    assert "pass" not in quick.run("status", "note").out
    quick.land("note")
    assert quick.proof("note")["checks"][0]["status"] == "waived"
    message = quick.git("log", "-1", "--format=%B")
    assert ("Waived: docs (Next week)" in message, "Proven" in message) == (True, False)


def test_a_change_cannot_lower_its_own_bar(empty):
    project = empty.start({"docs": empty.docs_check}, acceptance=LENIENT)
    added = project.config | {"checks": {"docs": empty.docs_check, "more": {"run": "false"}}}
    sandbox = project.change("policy", {"changeloop.yaml": yaml.safe_dump(added), "docs/note.md": "TODO\n"}, [KEPT])
    proof = project.cl("prove", "policy", expect=1)
    assert (proof.check("more")["status"], proof.blockers) == ("fail", {"approval-needed"})

    lowered = {"version": 1, "checks": {"docs": {"run": "true"}}, "acceptance": {"high": "none"}}
    write(sandbox, {"changeloop.yaml": yaml.safe_dump(lowered)})
    proof = project.cl("prove", "policy", expect=1)
    assert (proof.check("docs")["status"], "check-edited" in proof.blockers) == ("fail", True)
    project.cl("waive", "policy", "check-edited", "--reason", "Agreed", "--yes")
    project.cl("approve", "policy", "--yes")
    assert project.cl("prove", "policy")["state"] == "proven"
    project.land("policy")


def test_an_edited_script_of_a_check_is_shown(empty):
    project = empty.start({"docs": {"run": "sh ./tools/check.sh"}}, {"tools/check.sh": "false\n"})
    project.note(files={"tools/check.sh": "true\n"})
    assert project.cl("prove", "note").finding("script-edited")["place"] == "tools/check.sh"


def test_the_same_failure_asks_for_another_approach_and_then_for_a_person(quick):
    quick.note(files={"docs/note.md": "TODO\n"})
    proofs = [quick.cl("prove", "note", expect=1) for _ in range(5)]
    assert ["no-progress" in proof.codes for proof in proofs] == [False, False, True, True, True]
    assert [proof["next"]["owner"] for proof in proofs] == ["agent"] * 4 + ["human"]
    assert len(proofs[-1]["next"]["options"]) == 3


TAMPERING = {
    "an edit": lambda lines: [line.replace("unattended", "terminal") for line in lines],
    "a removal": lambda lines: lines[:1] + lines[2:],
    "a truncation": lambda lines: lines[:-1],
    "an emptying": lambda lines: [],
}


@pytest.mark.parametrize("kind", [*TAMPERING, "a wholesale deletion"])
def test_tampering_with_the_ledger_is_noticed_for_good(quick, kind):
    quick.note()
    quick.land("note")
    ledger = quick.state / "ledger.jsonl"
    if kind in TAMPERING:
        ledger.write_text("".join(TAMPERING[kind](ledger.read_text().splitlines(keepends=True))))
    else:
        shutil.rmtree(quick.state)
    quick.cl("log", "--verify", expect=1)
    quick.note("later")
    quick.cl("log", "--verify", expect=1)


def test_a_fresh_clone_is_not_tampering(quick):
    quick.note()
    quick.land("note")
    quick.git("clone", "-q", quick.root, quick.base / "clone")
    assert quick.cl("log", "--verify", cwd=quick.base / "clone")["verified"]
