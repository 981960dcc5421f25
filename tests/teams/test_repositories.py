"""One change across two repositories."""

import pytest

from killing import killed
from support import DOCS_CLAIM, Project, write

# The two sides must speak the same version.
AGREE = "cmp docs/version.md repos/api/docs/version.md"


def bumped_in_both(empty):
    api = Project(empty.base, "api").start(files={"docs/version.md": "1\n"})
    check = {"run": empty.counted("docs", AGREE)}
    shop = empty.start({"docs": check}, {"docs/version.md": "1\n"}, repositories={"api": {"path": "../api"}})
    shop.change("bump", {"docs/version.md": "2\n", "repos/api/docs/version.md": "2\n"}, [DOCS_CLAIM])
    return shop, api


@pytest.fixture
def both(shared):
    return shared(bumped_in_both)


@pytest.fixture
def shop(both):
    return both[0]


@pytest.fixture
def api(both):
    return both[1]


def versions(*projects):
    assert [project.git("status", "--porcelain") for project in projects] == [""] * len(projects)
    assert not any(list(project.root.glob(".git/*.lock")) for project in projects)
    return "".join(project.read("docs/version.md").strip() for project in projects)


def test_checks_see_and_key_on_both_and_both_land(shop, api):
    shop.accept("bump")
    write(shop.sandbox("bump"), {"repos/api/docs/version.md": "3\n"})
    assert shop.cl("prove", "bump", expect=1).check("docs")["why"] == "repos/api/docs/version.md changed"
    write(shop.sandbox("bump"), {"repos/api/docs/version.md": "2\n"})
    api.commit({"news.md": "News.\n"})
    shop.cl("land", "bump")
    assert (versions(shop, api), shop.proof("bump")["linked"]) == ("22", {"api": api.git("rev-parse", "main")})
    assert "repos" not in shop.git("ls-files")
    assert (shop.sandbox("bump").exists(), api.git("branch", "--list", "change/*"), shop.trash()) == (False, "", [])
    api.git("fsck", "--strict")
    assert shop.cl("land", "--undo", "bump", expect=1).error == "spans-repositories"


def test_a_repository_that_the_change_leaves_alone_gets_no_commit(shop, api):
    shop.note()
    shop.land("note")
    assert api.git("rev-list", "--count", "main") == "1"
    shop.cl("verify", "main~..main")
    shop.cl("land", "--undo", "note")


def test_sync_abandon_and_restore_cover_both(shop, api):
    shop.accept("bump")
    api.commit({"news.md": "News.\n"})
    shop.cl("change", "sync", "bump")
    assert shop.cl("prove", "bump")["state"] == "accepted"
    api.commit({"docs/version.md": "9\n"})
    assert "repos/api/docs/version.md" in shop.cl("change", "sync", "bump", expect=1)["error"]["message"]
    write(shop.sandbox("bump"), {"repos/api/docs/version.md": "2\n"})
    shop.cl("change", "sync", "bump")
    write(shop.sandbox("bump"), {"repos/api/late.md": "Late.\n"})
    shop.cl("change", "abandon", "bump")
    shop.cl("change", "restore", "bump")
    shop.land("bump")
    assert (versions(shop, api), api.read("late.md")) == ("22", "Late.\n")


@pytest.mark.parametrize("side", ["shop", "api"])
def test_both_are_prepared_before_either_moves(shop, api, side):
    shop.accept("bump")
    write(shop.base / side, {"docs/version.md": "mine\n"})
    assert shop.cl("land", "bump", expect=1).error == "overlap"
    assert [len(project.git("reflog", "main").split("\n")) for project in (shop, api)] == [1, 1]


@pytest.mark.parametrize("way_out", ["--resume", "--abort"])
@pytest.mark.parametrize("side", ["api", "shop"])
@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("after", "--symbolic-full-name"),
        ("before", "checkout-index"),
        ("before", "update-ref -m"),
        ("after", "update-ref -m"),
    ],
)
def test_a_kill_at_each_step_ends_with_both_or_neither(shop, api, side, when, words, way_out):
    shop.accept("bump")
    killed(shop, when, words, "land", "bump", place=shop.base / side)
    is_past_the_commit_point = shop.git("rev-list", "--count", "main") == "2"
    shop.cl("land", way_out)
    assert versions(shop, api) == ("22" if way_out == "--resume" or is_past_the_commit_point else "11")
    shop.cl("land", "bump")
    assert (versions(shop, api), api.git("rev-list", "--count", "main")) == ("22", "2")


def test_the_first_is_rolled_back_if_the_second_fails(shop, api):
    shop.accept("bump")
    write(shop.root, {".git/refs/heads/main.lock": "theirs"})
    assert shop.cl("land", "bump", expect=1).error == "git"
    assert (versions(shop, api), len(api.git("reflog", "main").split("\n")), shop.state_of("bump")) == (
        "11",
        3,
        "accepted",
    )


def test_the_first_stays_if_someone_has_built_on_it(shop, api):
    shop.accept("bump")
    killed(shop, "before", "checkout-index", "land", "bump", place=shop.root)
    api.commit({"news.md": "News.\n"})
    assert shop.cl("land", "--abort", expect=1).error == "half-landed"
    assert versions(shop, api) == "12"
    shop.cl("change", "sync", "bump")
    shop.land("bump")
    assert versions(shop, api) == "22"


def test_anchored_risk_rules_reach_a_linked_repository(shop):
    write(shop.sandbox("bump"), {"repos/api/.github/workflows/ci.yml": "x: 1\n"})
    assert shop.cl("status", "bump")["risk"] == "high"


def test_a_moved_repository_is_found_through_the_policy(shop, api):
    moved = api.root.rename(shop.base / "moved")
    shop.git("worktree", "repair", cwd=moved)
    shop.commit({"changeloop.yaml": shop.read("changeloop.yaml").replace("../api", "../moved")})
    shop.cl("status", "bump")
