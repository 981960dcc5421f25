"""The same command gets different verdicts in different situations."""

from pathlib import Path

import pytest

from changeloop.contract.guard_schema import GuardRule
from changeloop.guard.policy import judge_command


def rule(command, situation):
    return judge_command(command, situation).rule


def under(situation, **rules):
    return situation._replace(guard=situation.guard._replace(**rules))


@pytest.fixture
def no_change(situation):
    return situation._replace(folder=situation.checkout, own=None, has_open_changes=False)


def test_a_link_out_of_the_sandbox_is_followed_but_can_itself_be_removed(situation):
    Path(situation.folder, "out").symlink_to(situation.checkout)
    for command in ("echo x > out/a", "rm -rf out/", "rm out/*.py", "rm -r o*/a", "cd out && rm a", "touch out/../a"):
        assert rule(command, situation) == "outside", command
    assert rule("rm out", situation) == ""


def test_a_link_to_a_key_is_a_key(situation):
    Path(situation.folder, "notes").symlink_to(f"{situation.home}/.ssh/work")
    assert rule("cat notes", situation) == "credentials"


def test_the_temporary_folder_is_writable_but_not_as_a_whole(situation):
    assert rule('rm -rf "$TMPDIR/mine"', situation) == ""
    assert rule('rm -rf "$TMPDIR"/*', situation) == "shared-temporary"
    assert rule('rm -rf "$TMPDIR"', situation) == "outside"


def test_a_project_in_the_temporary_folder_is_not_temporary(situation):
    assert rule("rm ../../shop/a", situation) == "outside"
    assert rule("rm ../other/a", situation) == "outside"
    assert judge_command("rm -rf ~/..", situation).verdict == "deny"


def test_with_no_change_open_the_checkout_is_writable_apart_from_what_is_cls(no_change):
    Path(no_change.checkout, ".claude").mkdir()
    Path(no_change.checkout, ".claude/settings.json").touch()
    assert rule("echo x > a && git commit -am x && git branch -f main && cat receipts/log", no_change) == ""
    assert rule("echo x > receipts/a.json", no_change) == "receipts"
    assert rule("rm -rf rec*", no_change) == "receipts"
    assert rule("rm .git/changeloop/freeze.json", no_change) == "state"
    assert rule("mv .claude old", no_change) == "hooks"
    assert rule("echo {} > .claude/settings.local.json", no_change) == "hooks"
    assert rule("echo x > .claude/notes.md", no_change) == ""
    assert rule("cat ~/.local/state/changeloop/secret", no_change) == "credentials"


def test_the_policy_can_demand_a_change(no_change):
    strict = under(no_change, require_change=True)
    assert rule("echo x > a", strict) == "needs-change"
    assert rule("cl change new fix --why x", strict) == ""


def test_code_waits_for_approval_and_the_contract_does_not(situation):
    strict = under(situation, approve_first=True)
    assert rule("echo x > src/a.py", strict) == "unapproved"
    assert rule("echo x > openspec/changes/round/claims.yaml; git add -A", strict) == ""
    assert rule("echo x > src/a.py", strict._replace(is_approved=lambda change: change == "round")) == ""


def test_a_protected_path_cannot_be_written_or_deleted_with_its_folder(situation):
    Path(situation.folder, "src/schema.sql").touch()
    strict = under(situation, protect=["*.sql", "!draft.sql"])
    for command in ("echo x > new.sql", "rm -r src", "rm src/*"):
        assert rule(command, strict) == "protected", command
    assert rule("cat src/schema.sql > draft.sql", strict) == ""


def test_a_writable_folder_keeps_its_credentials(situation):
    wide = under(situation, writable=[f"{situation.home}/.cargo"])
    assert rule("rm -rf ~/.cargo/registry", wide) == ""
    assert rule("cat ~/.cargo/credentials.toml", wide) == "credentials"


def test_a_rule_of_the_project_sees_through_wrappers_and_not_into_text(situation):
    deny, ask = [GuardRule("make * wipe", "Use the seed.")], [GuardRule("alembic upgrade", "Slow.")]
    strict = under(situation, deny=deny, ask=ask)
    assert judge_command("time make -s wipe", strict).fix == "Use the seed."
    assert judge_command("uv run alembic upgrade head", strict).verdict == "ask"
    assert rule("echo make -s wipe; alembic upgrades", strict) == ""


READING = ["git log -p | grep x | head 2>/dev/null", "cd src && sed -n 1p a; find . -name x; cl status", "bash -c ls"]
ACTING = ["pytest", "echo x > a", "git commit -m x", "sed -i s/a/b/ a", "find . -delete", "cl prove", "sort -o a b"]


def test_under_supervision_all_but_reading_asks_and_denials_stand(situation):
    supervised = under(situation, mode="supervised")
    assert {rule(command, supervised) for command in READING} == {""}
    assert {judge_command(command, supervised).verdict for command in ACTING} == {"ask"}
    assert rule("rm ~/a", supervised) == "outside"


def test_under_a_freeze_all_but_reading_is_denied(situation):
    frozen = situation._replace(frozen="An incident")
    assert {rule(command, frozen) for command in READING} == {""}
    assert {rule(command, frozen) for command in [*ACTING, "git push", "$X"]} == {"frozen"}


def test_land_asks_where_acceptance_is_delegated(situation):
    delegated = situation._replace(lands_by_policy=True)
    assert judge_command("cl land", delegated).verdict == "ask"
    assert judge_command("cl accept", delegated).verdict == "deny"
