"""The loop, from `cl init` to `archived`, in repositories as people really have them. A layout is one row."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from support import DELTA, SPEC, Project, write

CLAIM = {"id": "rounds", "scenario": "Tenths add up", "check": "test"}
WORK = {"docs/guide.md": "Better.\n", "docs/ราคา *.md": "New.\n", "docs/-dash.md": ""}
MAIN_SPEC = "openspec/specs/prices/spec.md"
FILE_URLS = ("-c", "protocol.file.allow=always")


class Layout(NamedTuple):
    arrange: Callable = lambda project: None
    init: tuple = ()  # the flags of `git init`
    sees: str = "true"  # what must hold in the sandbox and in the scratch
    spec: str = MAIN_SPEC  # where the delta must end up
    sandboxes: str = "shop.sandboxes"
    folder: str = "shop"


def configured(**settings):
    def arrange(project):
        for name, value in settings.items():
            project.git("config", name.replace("_", "."), value)
        (project.root / ".git/index").unlink()
        project.git("reset", "-q", "--hard")

    return arrange


def sparse(project):
    project.git("sparse-checkout", "set", "src", "openspec")


def shallow(project):
    project.commit({"second.md": "Second.\n"})
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), project.base / "clone")
    project.root = project.base / "clone"


def with_a_copy(project):
    project.commit({".worktreeinclude": "keys.local\n"})
    write(project.root, {"keys.local": "mine\n"})


def separate(folder):
    def arrange(project):
        (project.base / folder).parent.mkdir(exist_ok=True)
        project.git("init", "-q", "--separate-git-dir", project.base / folder)
        with_a_copy(project)

    return arrange


def bare(folder):
    def arrange(project):
        top = project.base / "top"
        project.git("clone", "-q", "--bare", ".", top / folder)
        project.git("worktree", "add", "-q", top / "aside", cwd=top / folder)
        project.git("worktree", "add", "-q", top / "trunk", "main", cwd=top / folder)
        project.root = top / "trunk"
        with_a_copy(project)

    return arrange


def encrypted(*key):
    def arrange(project):
        if not shutil.which("git-crypt"):
            pytest.skip("git-crypt is not installed")
        project.git("crypt", "init", *(f"--key-name={name}" for name in key))
        name = "-".join(["git-crypt", *key])
        project.commit({".gitattributes": f"vault filter={name} diff={name}\n", "vault": "plain\n"})

    return arrange


def older_than(attributes, content, **settings):
    """A file that was committed before the rules that now cover it."""

    def arrange(project):
        project.commit({"old.txt": content})
        os.utime(project.root / "old.txt", (1e9, 1e9))
        project.git("status")
        project.commit({".gitattributes": attributes})
        for name, value in settings.items():
            project.git("config", name.replace("_", "."), value)

    return arrange


def add_submodule(project, library, path):
    project.git(*FILE_URLS, "submodule", "add", "-q", library.root, path)
    project.git(*FILE_URLS, "submodule", "update", "-q", "--init", "--recursive")
    project.git("commit", "-qm", "Add a submodule")


def submodules_out_of_reach(project):
    outer, inner = (Project(project.base / "far", name).start() for name in ("outer", "inner"))
    add_submodule(outer, inner, "inner")
    add_submodule(project, outer, "vendor/outer")
    shutil.rmtree(project.base / "far")


def inside_a_parent(project):
    parent = Project(project.base, "parent").start()
    add_submodule(parent, project, "parts/shop")
    project.root = parent.root / "parts/shop"


def copied_links(project):
    project.commit({".worktreeinclude": "deps.local/\n"})
    write(project.root, {"deps.local/store/tool": "tool\n", "unlisted.local": "key\n"})
    write(project.base, {"outside": "far\n"})
    links = {
        "file": "store/tool",
        "folder": "store",
        "dangling": "nowhere",
        "loop": "loop",
        "unlisted": "../unlisted.local",
        "absolute": project.root / "deps.local/store",
        "roundabout": "../../shop/deps.local/store",
        "outside": "../../outside",
        "above": project.base,
    }
    for name, target in links.items():
        (project.root / "deps.local" / name).symlink_to(target)


LINKS_HOLD = (
    "cd deps.local && test -L file -a -f file -a -L folder -a -d folder -a -L dangling -a -L loop -a ! -e above"
    " && test -f unlisted -a -f outside -a absolute -ef store -a roundabout -ef store"
)


def nested_worktree(project):
    project.commit({".worktreeinclude": "agent.local/\n"})
    write(project.root, {"agent.local/settings.json": "{}\n"})
    project.git("worktree", "add", "-q", "agent.local/worktrees/other")


def link(project, path, target):
    (project.root / path).parent.mkdir(parents=True, exist_ok=True)
    (project.root / path).symlink_to(target)
    project.git("add", path)
    project.git("commit", "-qm", "Link the specs")


def linked(path, target):
    return lambda project: link(project, path, target)


LAYOUTS = {
    "plain": Layout(),
    "an awkward name": Layout(folder="ร้าน ค้า/my shop's $HOME", sandboxes="ร้าน ค้า/my shop's $HOME.sandboxes"),
    "sha256": Layout(init=("--object-format=sha256",)),
    "index v4": Layout(configured(index_version="4", core_splitIndex="true", core_untrackedCache="true")),
    "autocrlf": Layout(configured(core_autocrlf="true", core_safecrlf="warn")),
    "chatty settings": Layout(
        configured(color_ui="always", diff_noprefix="true", diff_external="false", log_showSignature="true")
    ),
    "sparse": Layout(sparse, sees="test -f docs/guide.md"),
    "shallow": Layout(shallow, sandboxes="clone.sandboxes"),
    "a separate git dir": Layout(separate("store.git"), sees="test -f keys.local"),
    "a separate .git": Layout(separate("store/.git"), sees="test -f keys.local"),
    "bare in .bare": Layout(bare(".bare"), sees="test -f keys.local", sandboxes="top.sandboxes"),
    "bare in .git": Layout(bare(".git"), sees="test -f keys.local", sandboxes="top.sandboxes"),
    "bare in shop.git": Layout(bare("shop.git"), sees="test -f keys.local", sandboxes="top/shop.git.sandboxes"),
    "git-crypt": Layout(encrypted(), sees="grep -qx plain vault"),
    "git-crypt with a named key": Layout(encrypted("team"), sees="grep -qx plain vault"),
    "CRLF before autocrlf": Layout(older_than("", b"a\r\nb\r\n", core_autocrlf="input")),
    "CRLF before text": Layout(older_than("*.txt text\n", b"a\r\nb\r\n")),
    "mixed line ends before eol": Layout(older_than("*.txt text eol=crlf\n", b"a\r\nb\n")),
    "a file before its filter": Layout(older_than("*.txt filter=cut\n", "a\nb\n", filter_cut_clean="head -1")),
    "submodules out of reach": Layout(submodules_out_of_reach, sees="test -f vendor/outer/inner/pytest.ini"),
    "itself a submodule": Layout(inside_a_parent, sandboxes="parent-parts-shop.sandboxes"),
    "links in a copied folder": Layout(copied_links, sees=LINKS_HOLD),
    "a nested worktree": Layout(nested_worktree, sees="test -d agent.local -a ! -e agent.local/worktrees"),
    "a linked spec": Layout(linked(MAIN_SPEC, "../../../docs/prices.md"), spec="docs/prices.md"),
    "a linked capability": Layout(linked("openspec/specs/prices", "../../docs/prices"), spec="docs/prices/spec.md"),
    "linked specs": Layout(linked("openspec/specs", "../docs/specs/"), spec="docs/specs/prices/spec.md"),
    "openspec in a subfolder": Layout(spec=f"apps/shop/{MAIN_SPEC}"),
}


def initialised(base, layout):
    project = Project(base, layout.folder)
    project.sandbox = lambda name: project.base / layout.sandboxes / name
    project.git("init", "-q", "-b", "main", *layout.init)
    files = {"Makefile": "test:\n\tsh sees.sh\n", "sees.sh": f"{layout.sees} #\n", "docs/guide.md": "A guide.\n"}
    project.commit(files | {".gitignore": "*.local\n", layout.spec: SPEC})
    layout.arrange(project)
    project.cl("init", "--commit")
    return project


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_loop_runs_from_init_to_archived(tmp_path, layout):
    project = initialised(tmp_path, layout)
    project.commit({"changeloop.yaml": yaml.safe_dump({"version": 1, "checks": {"test": {"run": "sh sees.sh"}}})})
    sandbox = project.change("round", WORK, [CLAIM | {"kind": "kept"}], {"prices": DELTA})
    assert sandbox == project.sandbox("round")
    project.git("-c", "alias.sees=!sh sees.sh", "sees", cwd=sandbox)
    assert project.cl("prove", cwd=sandbox).codes == set()
    assert project.cl("accept", "round", "--yes").check("test")["reused"]
    project.commit({"news.md": "News.\r\n"})
    project.cl("change", "sync", cwd=sandbox)
    project.cl("prove", "round")
    assert project.cl("land", "round")["state"] == "archived"

    landed = project.git("diff-tree", "-r", "-z", "--name-only", "main^", "main").strip("\0").split("\0")
    assert {path for path in landed if "/archive/" not in path} == {*WORK, layout.spec}
    assert "Requirement: Rounding" in project.read(layout.spec)
    assert (project.git("status", "--porcelain"), sandbox.exists()) == ("", False)
    assert project.cl("spec", "trace")["counts"]["untested"] == 2
    assert [item["id"] for item in project.cl("spec", "validate")["items"]] == ["prices"]
    if layout is LAYOUTS["sparse"]:
        assert not (project.root / "docs/guide.md").exists()
    else:
        assert project.read("docs/guide.md") == "Better.\n"


def test_land_from_a_sandbox_finds_the_checkout_of_a_separate_git_dir(quick):
    quick.git("init", "-q", "--separate-git-dir", quick.base / "store.git")
    sandbox = quick.note()
    quick.accept("note")
    (quick.base / "store.git/changeloop/checkout").unlink()
    assert quick.cl("land", cwd=sandbox, expect=1).error == "no-checkout"
    quick.cl("status")
    quick.cl("land", cwd=sandbox)
    assert (quick.read("docs/note.md"), quick.git("status", "--porcelain")) == ("Notes.\n", "")


def test_the_guard_protects_the_worktree_of_a_bare_repository(tmp_path):
    project = initialised(tmp_path, LAYOUTS["bare in .bare"])
    sandbox = project.change("note", {}, [])
    edit = {"file_path": str(project.root / "Makefile"), "content": ""}
    call = {"hook_event_name": "PreToolUse", "cwd": str(sandbox), "tool_name": "Write", "tool_input": edit}
    answer = project.run("hook", "claude", cwd=sandbox, stdin=json.dumps(call))
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_a_clone_inside_another_repository_leaves_no_litter_there(quick):
    quick.git("init", "-q", quick.base)
    quick.note()
    assert "sandboxes" not in quick.git("status", "--porcelain", cwd=quick.base)


def test_locking_a_sandbox_leaves_the_users_key(quick):
    encrypted()(quick)
    quick.git("crypt", "lock", "--force", cwd=quick.note())
    assert (quick.root / ".git/git-crypt/keys/default").is_file()


def test_an_old_crlf_file_lands_once_it_is_edited_or_renormalised(quick):
    quick.commit({"docs/edited.md": b"a\r\n", "docs/same.md": b"a\r\n"})
    quick.commit({".gitattributes": "*.md text\n"})
    sandbox = quick.note(files={"docs/edited.md": b"b\r\n"})
    quick.cl("prove", "note")
    quick.git("add", "--renormalize", "docs/same.md", cwd=sandbox)
    quick.land("note")
    assert [(quick.root / f"docs/{name}.md").read_bytes() for name in ("edited", "same")] == [b"b\n", b"a\n"]


def test_a_supplied_submodule_still_knows_its_remote_and_what_that_lacks(quick):
    library = Project(quick.base, "library").start()
    add_submodule(quick, library, "lib")
    quick.commit({"unpushed.md": "Mine.\n"}, cwd=quick.root / "lib")
    inner = quick.note() / "lib"
    assert Path(quick.git("remote", "get-url", "origin", cwd=inner)) == library.root
    assert quick.git("rev-parse", "origin/main", cwd=inner) == library.git("rev-parse", "main")


@pytest.mark.parametrize("target", ["../../../../prices.md", "/prices.md", "spec.md", "../../../.git/prices"])
def test_a_spec_that_is_linked_to_where_land_cannot_write_is_named(quick, target):
    link(quick, MAIN_SPEC, target)
    quick.change("round", {}, [CLAIM | {"check": "docs"}], {"prices": DELTA})
    assert f"{MAIN_SPEC}: This link leads to {target}" in quick.cl("prove", "round", expect=2)["error"]["message"]


def test_a_linked_spec_is_not_edited_directly_nor_relinked_under_a_delta(quick):
    quick.commit({"docs/prices.md": SPEC})
    link(quick, MAIN_SPEC, "../../../docs/prices.md")
    quick.note(files={"docs/prices.md": SPEC.replace("add prices up", "guess")})
    assert quick.cl("prove", "note", expect=1).blockers == {"spec-edited"}
    sandbox = quick.change("round", {}, [CLAIM | {"check": "docs", "kind": "kept"}], {"rules": DELTA})
    (sandbox / "openspec/specs/rules").symlink_to("../../src")
    assert quick.cl("prove", "round", expect=1).blockers == {"spec-relinked"}


def test_no_contract_is_written_through_a_linked_openspec(quick):
    quick.commit({f"app/{MAIN_SPEC}": SPEC})
    link(quick, "openspec", quick.root / "app/openspec")
    assert "is a link" in quick.cl("change", "new", "note", "--why", "Notes", expect=2)["error"]["message"]
    assert quick.git("status", "--porcelain") == ""


@pytest.fixture
def copying(empty):
    """A project that copies a secret, and whose branches' commits land."""
    write(empty.root, {"keys.local": "hunter2\n"})
    return empty.start({"docs": empty.docs_check}, setup={"copy": ["keys.local"]}, land={"strategy": "merge"})


def is_leaked(project):
    return "keys.local" in project.git("rev-list", "--all", "--objects")


def test_a_copy_stays_out_when_the_change_rewrites_gitignore(copying):
    sandbox = copying.note(files={".gitignore": "*.log\n"})
    assert "keys.local" in copying.cl("prove", "note", expect=1).finding("would-not-land")["fix"]
    copying.commit({"docs/news.md": "News.\n"})
    copying.cl("change", "sync", "note")
    write(sandbox, {".gitignore": "*.log\n*.local\n"})
    copying.land("note")
    assert not is_leaked(copying)


def test_a_copy_that_was_added_by_force_stays_out_and_its_edits_are_kept(copying):
    sandbox = copying.note(files={"keys.local": "edited\n", "docs/note.md": "Notes.\n"})
    copying.git("add", "-f", "keys.local", cwd=sandbox)
    assert copying.cl("prove", "note", expect=1).blockers == {"would-not-land"}
    copying.cl("change", "abandon", "note")
    copying.cl("change", "restore", "note")
    assert ((sandbox / "keys.local").read_text(), is_leaked(copying)) == ("edited\n", False)


def test_a_commit_that_held_a_copy_must_be_undone(copying):
    sandbox = copying.note()
    copying.commit({"keys.local": "hunter2\n", "docs/first.md": "First.\n"}, cwd=sandbox)
    copying.git("rm", "-q", "--cached", "keys.local", cwd=sandbox)
    copying.git("commit", "-qm", "Take it out", cwd=sandbox)
    fix = copying.cl("prove", "note", expect=1).finding("copy-committed")["fix"]
    for command in fix.split("`")[1::2]:
        copying.git(*command.split()[1:], cwd=sandbox)
    copying.land("note")
    assert (copying.read("docs/first.md"), is_leaked(copying)) == ("First.\n", False)


def test_a_file_that_the_target_has_begun_to_track_is_no_copy_any_more(copying):
    sandbox = copying.note()
    copying.commit({"keys.local": "public\n"})
    (sandbox / "keys.local").unlink()
    copying.cl("change", "sync", "note")
    copying.land("note")
    assert copying.git("show", "main:keys.local") == "public"


def test_a_landing_into_linked_specs_is_verified_and_undone(tmp_path):
    layout = LAYOUTS["openspec in a subfolder"]
    project = initialised(tmp_path, layout)
    before = project.git("rev-parse", "main")
    project.change("round", WORK, [CLAIM | {"check": "unit", "kind": "kept"}], {"prices": DELTA})
    project.land("round")
    project.cl("verify", f"{before}..main")
    project.cl("land", "--undo", "round", "--yes")
    assert (project.read(layout.spec), project.git("status", "--porcelain")) == (SPEC, "")


def test_a_submodule_that_the_target_moved_is_supplied_at_sync(quick):
    submodules_out_of_reach(quick)
    quick.commit({"changeloop.yaml": yaml.safe_dump({"version": 1, "checks": {"docs": {"run": "true"}}})})
    sandbox = quick.note()
    quick.cl("prove", "note")
    quick.commit({"later.md": "Later.\n"}, cwd=quick.root / "vendor/outer")
    quick.git("commit", "-qam", "Move the submodule")
    quick.cl("change", "sync", "note")
    assert (sandbox / "vendor/outer/later.md").exists()
    assert quick.land("note")["state"] == "archived"
