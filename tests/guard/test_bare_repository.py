"""A bare repository has no checkout of its own, so the worktree of its default branch stands in."""

from changeloop.agents import pins
from changeloop.store.project import Project


def test_hooks_are_installed_and_pinned_in_the_main_worktree(quick, tmp_path):
    bare, checkout = tmp_path / "bare.git", tmp_path / "checkout"
    quick.git("clone", "-q", "--bare", ".", bare)
    quick.git("-C", bare, "worktree", "add", "-q", checkout, "main")
    changed = quick.cl("-C", checkout, "agent", "install", "claude")["changed"]
    assert [name for name in changed if (checkout / name).is_file()] == changed != []
    assert not (bare / ".claude").exists()
    assert pins.drift(Project(checkout)) == []
    (checkout / ".claude/settings.json").write_text("{}")
    assert len(pins.drift(Project(checkout))) == 1
