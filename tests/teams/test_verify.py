"""`cl verify` in a fresh clone, signed acceptance, and shared receipts."""

import base64
import json
import shlex
import shutil

import pytest

from support import CL, CLAIM, DELTA, DOCS_CLAIM, NEW_TEST, PRICES, ROUNDED, SCENARIO_CLAIM, SPEC, Project, write

SIGNED = {"acceptance": {"low": "signed"}}


def in_ci(project, revisions="main~..main", expect=0):
    """A fresh clone, with a home that has no identity and no secret."""
    base = project.base / "ci"
    shutil.rmtree(base, ignore_errors=True)
    ci = Project(base)
    ci.git("clone", "-q", "--no-local", project.root, ".")
    return ci.cl("verify", revisions, expect=expect, env={"HOME": str(base)})


def cause(answer):
    return answer["commits"][-1]["error"]["code"]


def rewrite(project, files=None, edit=None):
    """Amend the landed commit, as someone without cl could."""
    write(project.root, files or {})
    if edit:
        path = max(project.root.glob("openspec/changes/archive/*/proof.json"), key=lambda path: path.stat().st_mtime_ns)
        proof = json.loads(path.read_text())
        edit(proof)
        path.write_text(json.dumps(proof))
    project.git("add", "-A")
    project.git("commit", "-q", "--amend", "--no-edit")


@pytest.mark.parametrize("strategy", ["squash", "merge"])
def test_a_batch_with_three_way_merges_and_an_undo_verifies(empty, strategy):
    project = empty.start(files={"openspec/specs/prices/spec.md": SPEC}, land={"strategy": strategy})
    start = project.git("rev-parse", "main")
    project.change(claims=[SCENARIO_CLAIM], specs={"prices": DELTA})
    project.note(files={"src/prices.py": PRICES + "# The end.\n"})
    project.accept("round"), project.accept("note")
    project.cl("land", "round", "note")
    project.cl("land", "--undo", "round")
    verified = in_ci(project, f"{start}..main")
    assert [row["change"] for row in verified["commits"]] == ["round", "note", None]
    assert "taken as proof.json records it" in verified["notes"][0]


def test_code_with_no_change_behind_it_is_reported(quick):
    quick.commit({"src/prices.py": "sneaked = True\n"})
    assert "src/prices.py" in in_ci(quick, expect=1)["commits"][0]["error"]["message"]
    assert quick.cl("verify", "nowhere..main", expect=2).error == "unknown-range"


def test_a_merge_cannot_smuggle_code(quick):
    quick.git("branch", "side")
    quick.note()
    quick.land("note")
    quick.git("switch", "-q", "side")
    quick.git("merge", "-q", "--no-ff", "-m", "Merge", "main")
    rewrite(quick, {"src/prices.py": "sneaked = True\n"})
    assert cause(in_ci(quick, "origin/main~..side", expect=1)) == "proof-mismatch"


def hide_the_waiver(proof):
    for thing in (*proof["checks"], *proof["claims"]):
        thing.update(status="pass", waiver=None)


FORGERIES = {
    "more code": ({"src/prices.py": "sneaked = True\n"}, None, "proof-mismatch"),
    "another spec": ({"openspec/specs/prices/spec.md": SPEC}, None, "proof-mismatch"),
    "another tree": (None, lambda proof: proof.update(tree="0" * 40), "proof-mismatch"),
    "a waiver shown as a pass": (None, lambda proof: proof["checks"][0].update(status="pass"), "waiver-dishonest"),
    "a hidden waiver": (None, hide_the_waiver, "not-proven"),
    "no acceptance": (None, lambda proof: proof["acceptance"].update(level="none"), "not-accepted"),
    "a signature that is not there": (None, lambda proof: proof["acceptance"].update(level="signed"), "not-accepted"),
    "no specs": (None, lambda proof: proof.update(specs=None), "proof-invalid"),
    "an empty claim": (None, lambda proof: proof.update(claims=[{}]), "proof-invalid"),
    "a garbled remainder": (None, lambda proof: proof.update(remainder="é"), "proof-invalid"),
    "no proof at all": (None, lambda proof: proof.pop("checks"), "proof-invalid"),
}


@pytest.mark.parametrize("forgery", [None, *FORGERIES])
def test_a_forged_proof_does_not_verify(quick, forgery):
    quick.note(files={"docs/note.md": "TODO\n"})
    quick.cl("waive", "note", "docs", "--reason", "Next week", "--yes")
    quick.land("note")
    if not forgery:
        assert in_ci(quick)["commits"][0]["checks"][0]["status"] == "waived"
        return
    files, edit, code = FORGERIES[forgery]
    rewrite(quick, files, edit)
    assert cause(quick.cl("verify", "main~..main", expect=1)) == code


def test_a_signed_acceptance_cannot_be_forged_or_replayed(team):
    ann = team.start(**SIGNED)
    for name in ("one", "two"):
        ann.note(name)
        ann.cl("prove", name)
        assert ann.cl("accept", name, "--yes", expect=1).error == "level-too-low"
        assert "(signed)" in team.sign_off(ann, name)
        ann.cl("land", name)
    assert in_ci(ann, "main~2..main")["notes"] == []
    genuine = ann.proof("two")["signature"]
    said = base64.b64decode(genuine["payload"])
    assert json.loads(said)["_type"] == "https://in-toto.io/Statement/v1"
    forged = genuine | {
        "payload": base64.b64encode(said.replace(b'"waivers":[]', b'"waivers":[["check","docs"]]')).decode()
    }
    for signature, words in ((ann.proof("one")["signature"], "other work"), (forged, "not signed by a key")):
        rewrite(ann, edit=lambda proof, signature=signature: proof.update(signature=signature))
        assert words in ann.cl("verify", "main~..main", expect=1)["commits"][0]["error"]["message"]


def test_only_a_key_that_the_target_lists_can_accept(team):
    team.start(**SIGNED)
    eve = team.clone("eve")
    signers = team.signers + f"eve@example.com {team.new_key('eve')}"
    sandbox = eve.note()
    assert "not signed by a key" in team.sign_off(eve, "note")
    write(sandbox, {".changeloop/allowed_signers": signers})
    assert eve.cl("status", "note")["risk"] == "high"


def test_the_acceptor_can_be_required_not_to_be_the_author(team):
    ann = team.start(**SIGNED, signing={"separate_acceptor": True})
    sandbox = ann.note()
    assert "is an author" in team.sign_off(ann, "note")
    ann.git("add", "-A", cwd=sandbox)
    ann.git("commit", "-qm", "Write a note", cwd=sandbox)
    ann.git("push", "-q", "origin", "change/note")
    bob = team.clone("bob")
    bob.cl("change", "new", "note", "--from", "origin/change/note")
    assert "(signed)" in team.sign_off(bob, "note")
    commit = bob.cl("deliver", "note")["delivery"]["commit"]
    assert bob.git("log", "-1", "--format=%ae", commit) == "ann@example.com"
    assert (
        team.clone("ci").cl("verify", "main..origin/changeloop/note")["commits"][0]["acceptance"]["level"] == "signed"
    )


def test_ci_reuses_the_receipts_of_trusted_signers(team):
    ann = team.start({"unit": team.ann.unit_check})
    ann.change(claims=[CLAIM])
    ann.accept("round")
    ann.cl("deliver", "round")
    assert ann.cl("receipts", "push")["pushed"] == ann.runs("unit") == 3
    assert ann.cl("receipts", "push")["pushed"] == 0
    team.clone("ci").cl("verify", "main..origin/changeloop/round", env={"HOME": str(team.base / "ci-home")})
    assert ann.runs("unit") == 3


def test_two_pushes_at_once_both_arrive(team):
    people = [team.start(), team.clone("bob")]
    for person in people:
        person.note(files={"docs/note.md": f"By {person.root.name}.\n"})
        person.cl("prove", "note")
    # Bob's whole push happens in the middle of Ann's.
    bob = shlex.join([*CL, "receipts", "push"])
    write(people[0].root, {".git/hooks/pre-push": f"#!/bin/sh\nrm $0\ncd {people[1].root} && {bob}\n"})
    (people[0].root / ".git/hooks/pre-push").chmod(0o755)
    assert people[0].cl("receipts", "push")["pushed"] == 1
    assert team.clone("carol").cl("receipts", "pull")["pulled"] == 2


def test_an_unsigned_or_untrusted_receipt_is_never_reused(team):
    ann = team.start()
    team.new_key("eve")
    eve, bob = team.clone("eve"), team.clone("bob")
    for person in (eve, bob):
        person.note(files={"docs/note.md": "Same.\n"})
        person.cl("prove", "note")
    ann.change("note", {"docs/note.md": "Same.\n"}, [DOCS_CLAIM])
    eve.cl("receipts", "push")
    assert (ann.cl("receipts", "pull")["untrusted"], ann.state_of("note")) == (1, "building")
    bob.cl("receipts", "push")
    assert (ann.cl("receipts", "pull")["pulled"], ann.state_of("note")) == (1, "proven")
    ann.commit({".changeloop/allowed_signers": team.signers.replace("bob@", "# bob@")})
    assert ann.state_of("note") == "building"


def test_a_merge_cannot_roll_the_target_back(quick):
    quick.git("branch", "old")
    quick.commit({"docs/news.md": "News.\n"})
    quick.git("switch", "-q", "old")
    quick.git("merge", "-q", "--no-ff", "-s", "ours", "-m", "Merge", "main")
    assert cause(quick.cl("verify", "main..old", expect=1)) == "no-change"


def test_an_old_branch_is_held_to_the_acceptance_of_the_start(quick):
    quick.note()
    quick.land("note")
    quick.git("switch", "-qc", "strict", "main~")
    quick.commit({"changeloop.yaml": json.dumps(quick.config | SIGNED)})
    assert cause(quick.cl("verify", "strict..main", expect=1)) == "not-accepted"


def test_a_claim_is_judged_on_its_own_base(project):
    project.change()
    twin = {"src/prices.py": ROUNDED, "tests/test_twin.py": NEW_TEST.replace("test_rounds", "test_twin")}
    project.change("twin", twin, [CLAIM | {"tests": ["test_twin"]}])
    project.accept("twin")
    project.land("round")
    project.cl("land", "twin")
    project.cl("verify", "main~..main")


def test_a_pull_request_merged_over_another_edit_to_its_file_verifies(team):
    text = "line\n" * 20
    ann = team.start(files={"docs/long.md": text})
    for name, edited in (("a", f"{text}end\n"), ("b", f"top\n{text}")):
        ann.note(name, files={"docs/long.md": edited})
        ann.accept(name)
    first, second = (ann.cl("deliver", name)["delivery"]["commit"] for name in "ab")
    ann.git("switch", "-qc", "up", first)
    ann.git("merge", "-q", "--no-ff", "-m", "Merge", second)
    assert {row["change"] for row in ann.cl("verify", "main..up")["commits"]} == {"a", "b", None}


def test_a_range_that_names_nothing_is_a_mistake(quick):
    quick.commit({"docs/news.md": "News.\n"})
    assert [quick.run("verify", each).code for each in ("HEAD", "HEAD..HEAD~", "HEAD..HEAD")] == [2, 2, 0]
