"""`cl deliver`, to a remote whose main is protected."""

import os

import pytest

from changeloop.git.process import Git
from changeloop.teams import forge

from killing import killed
from support import write

BRANCH = "refs/heads/changeloop/note"
GH = """#!/bin/sh
echo "$2" >> "$0.calls"
case "$2" in
  list) test -e "$0.body" && echo '[{"url": "https://forge.invalid/pull/1"}]' || echo '[]';;
  *) cat > "$0.body"; echo https://forge.invalid/pull/1;;
esac
"""


@pytest.fixture
def team(team_with_a_note):
    return team_with_a_note


@pytest.fixture
def ann(team):
    return team.ann


def pushed(team):
    return team.ann.git("rev-parse", "--verify", "--quiet", BRANCH, cwd=team.remote, check=False)


def test_it_is_proven_against_the_remote_and_local_main_is_not_touched(team, ann):
    bob = team.clone("bob")
    bob.commit({"docs/news.md": "News.\n"})
    team.merge(bob)
    before = ann.everything()
    assert ann.cl("deliver", "note").check("docs")["reused"] is False
    assert (ann.everything(), ann.state_of("note")) == (before, "delivered")
    assert ann.git("rev-parse", f"{pushed(team)}^") == bob.git("rev-parse", "HEAD")
    assert ann.cl("land", "note", expect=1).error == "delivered"


def test_a_childs_pull_request_is_for_its_parents_branch_until_that_is_merged(team, ann, monkeypatch):
    write(ann.base, {"bin/gh": GH.replace('echo "$2"', 'echo "$@"')})
    (ann.base / "bin/gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{ann.base}/bin:{os.environ['PATH']}")
    ann.cl("change", "new", "child", "--parent", "note", "--why", "More")
    write(ann.sandbox("child"), {"docs/note.md": "More notes.\n"})
    ann.contract("child", [])
    ann.accept("child")
    assert ann.cl("deliver", "child", expect=1).error == "parent-not-delivered"
    ann.cl("deliver", "note")
    commit = ann.cl("deliver", "child")["delivery"]["commit"]
    assert ann.git("rev-parse", f"{commit}^") == pushed(team)
    assert "--base changeloop/note" in (ann.base / "bin/gh.calls").read_text().splitlines()[-1]
    team.merge(ann, pushed(team))
    commit = ann.cl("deliver", "child")["delivery"]["commit"]
    assert "--base main" in (ann.base / "bin/gh.calls").read_text().splitlines()[-1]
    team.merge(ann, commit)
    assert team.clone("bob").cl("verify", "HEAD~2..HEAD")["commits"][-1]["change"] == "child"


def test_nothing_is_pushed_without_acceptance_or_proof(team, ann):
    bob = team.clone("bob")
    bob.commit({"docs/news.md": "TODO\n"})
    team.merge(bob)
    assert "git pull" in ann.cl("deliver", "note", expect=1)["error"]["fix"]
    write(ann.sandbox("note"), {"docs/note.md": "More.\n"})
    ann.cl("deliver", "note", expect=1)
    assert not pushed(team)


def test_a_proven_change_is_not_pushed_until_it_is_accepted(team, ann):
    write(ann.sandbox("note"), {"docs/note.md": "More.\n"})
    ann.cl("prove", "note")
    assert ann.cl("deliver", "note", expect=1).error == "not-accepted"
    assert not pushed(team)


def test_delivering_again_updates_the_branch_and_its_pull_request(team, ann):
    write(team.base, {"bin/gh": GH})
    (team.base / "bin/gh").chmod(0o755)
    env = {"PATH": f"{team.base}/bin:{os.environ['PATH']}"}
    first = ann.cl("deliver", "note", env=env)["delivery"]
    assert ann.cl("deliver", "note", env=env)["delivery"] == first
    write(ann.sandbox("note"), {"docs/note.md": "More.\n"})
    assert ann.accept("note")["next"]["command"] == "cl deliver note"
    assert ann.cl("deliver", "note", env=env)["delivery"]["commit"] == pushed(team) != first["commit"]
    assert (team.base / "bin/gh.calls").read_text().split().count("create") == 1
    assert "No note is left open" in (team.base / "bin/gh.body").read_text()


def test_another_persons_push_to_the_branch_is_never_overwritten(team, ann):
    ann.cl("deliver", "note")
    bob = team.clone("bob")
    bob.git("switch", "-q", "changeloop/note")
    bob.commit({"docs/note.md": "Bob's.\n"})
    bob.git("push", "-q")
    assert ann.cl("deliver", "note", expect=1).error == "branch-taken"


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_killed_delivery_repeats_with_the_same_commit(team, ann, when):
    killed(ann, when, "push --quiet", "deliver", "note")
    assert ann.cl("deliver", "note")["delivery"]["commit"] == pushed(team)
    assert [entry["event"] for entry in ann.cl("log")["entries"]].count("landing") == 1


@pytest.mark.parametrize("how", ["merge --no-ff -m Merge", "merge --squash", "cherry-pick"])
def test_it_is_archived_once_upstream_holds_it_and_verifies_there(team, ann, how):
    ann.cl("deliver", "note")
    bob = team.clone("bob")
    bob.commit({"docs/news.md": "News.\n"})
    start = bob.git("rev-parse", "HEAD")
    bob.git(*how.split(), "origin/changeloop/note")
    bob.git("commit", "-qm", "Squashed", check=False)
    team.merge(bob)
    assert [row["change"] for row in bob.cl("verify", f"{start}..main")["commits"]] == ["note"]
    assert ann.state_of("note") == "delivered"
    ann.git("fetch", "-q")
    assert (ann.state_of("note"), ann.sandbox("note").exists()) == ("archived", False)
    assert ann.cl("log", "--verify")["verified"]


def test_a_namesake_upstream_does_not_archive_it(team, ann):
    bob = team.clone("bob")
    bob.note(files={"docs/bobs.md": "Other work.\n"})
    bob.accept("note")
    commit = ann.cl("deliver", "note")["delivery"]["commit"]
    assert bob.cl("deliver", "note", expect=1).error == "branch-taken"
    team.merge(ann, commit)
    bob.git("fetch", "-q")
    assert bob.state_of("note") != "archived"


def test_later_work_stays_when_an_earlier_delivery_is_merged(team, ann):
    first, sandbox = ann.cl("deliver", "note")["delivery"]["commit"], ann.sandbox("note")
    write(sandbox, {"docs/more.md": "More.\n"})
    ann.accept("note")
    ann.cl("deliver", "note")
    team.merge(ann, first)
    ann.git("fetch", "-q")
    assert ann.state_of("note") == "archived"
    assert (sandbox / "docs/more.md").exists()


def test_the_words_of_a_refusing_pre_push_hook_are_shown(ann):
    write(ann.root, {".git/hooks/pre-push": "#!/bin/sh\necho No changelog; echo See the guide >&2; exit 1\n"})
    (ann.root / ".git/hooks/pre-push").chmod(0o755)
    assert "No changelog\nSee the guide" in ann.cl("deliver", "note", expect=1)["error"]["message"]


@pytest.mark.parametrize(
    ("url", "repository"),
    [
        ("git@work:ann/shop.git", "forge.invalid/ann/shop"),
        ("work:ann/shop", "forge.invalid/ann/shop"),
        ("ssh://git@work:2222/ann/shop.git", "forge.invalid/ann/shop"),
        ("https://ann:p@ss@forge.invalid/ann/shop.git", "https://forge.invalid/ann/shop.git"),
        ("file:///srv/shop.git", None),
        ("../a:b/shop.git", None),
    ],
)
def test_gh_gets_the_real_host_and_no_credentials(quick, url, repository):
    write(quick.base, {"ssh": 'test "$*" = "-G work" && echo hostname forge.invalid\n'})
    quick.git("config", "core.sshCommand", f"sh {quick.base}/ssh")
    assert forge.repository_at(Git(quick.root), url) == repository
