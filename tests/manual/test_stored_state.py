"""What format 1 stored opens, whole, in every later version. Never make format-1.tar.gz anew: add a format-2.

It holds a home with its secret, and a repository in which `round` has landed, `waiting` is accepted with a waiver,
`dropped` is abandoned, and a Land of `note` was killed before it moved the ref.
"""

import shutil
from pathlib import Path

import pytest

from support import Project


@pytest.fixture
def stored(tmp_path, monkeypatch):
    project = Project(tmp_path)
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.gz"), tmp_path, filter="tar")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return project


@pytest.mark.parametrize(("way_out", "state"), [("--resume", "archived"), ("--abort", "accepted")])
def test_the_open_journal_can_be_finished_or_taken_back(stored, way_out, state):
    assert stored.state_of("note") == "landing"
    stored.cl("land", way_out)
    stored.cl("prove", "note", expect=None)
    assert (stored.state_of("note"), stored.git("status", "--porcelain")) == (state, "")
    assert stored.cl("log", "--verify")["verified"]


def test_receipts_records_decisions_and_proofs_are_read_whole(stored):
    stored.cl("land", "--abort")
    listed = stored.cl("receipts", "list")
    assert (len(listed["receipts"]), listed["notes"]) == (len(list(stored.root.glob("receipts/*/*.json"))), [])
    failed = next(each for each in listed["receipts"] if each["counts"] and each["counts"]["fail"])
    assert stored.cl("receipts", "show", failed["id"])["receipt"]["tests"][0]["id"] == "tests/rounding.t::rounds"
    assert [entry["event"] for entry in stored.cl("log", "waiting")["entries"]][-2:] == ["prove", "accept"]
    assert stored.cl("prove", "waiting")["acceptance"]["level"] == "unattended"
    assert stored.cl("status", "waiting").finding("spec-edited")["waiver"]["reason"] == "A sample"
    assert stored.cl("spec", "trace")["counts"]["tested"] == 1
    assert stored.cl("verify", "main~..main")["commits"][0]["change"] == "round"
    assert "Tenths add up" in stored.run("report", "round", "--markdown").out
    assert Path(stored.cl("change", "restore", "dropped")["sandbox"], "docs/dropped.md").exists()
