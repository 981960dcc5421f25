"""Receipts that must not lie."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from support import write

GREEN = """echo '<testsuite><testcase name="a"/></testsuite>' > """


def only_check(empty, files=None, setup=None, **check):
    project = empty.start({"docs": check}, files, **({"setup": setup} if setup else {}))
    return project, project.note()


@pytest.mark.parametrize(
    ("check", "status", "words"),
    [
        ({"run": "echo more >> docs/guide.md"}, "inconclusive", "docs/guide.md"),
        ({"run": "echo more >> docs/guide.md; git add -u"}, "inconclusive", "docs/guide.md"),
        ({"run": "true", "report": "junit"}, "inconclusive", "report"),
        ({"run": GREEN + "$CL_REPORT; exit 1", "report": "junit"}, "fail", "no failure"),
        ({"run": "true", "inputs": ["docs/**", "doc/**"]}, "error", "`doc/**`"),
        ({"run": "true", "tools": ["no-such-tool --version"]}, "error", "no-such-tool"),
        ({"run": ["no-such-tool"]}, "error", "not found"),
        ({"run": "trap 'exit 0' TERM; sleep 60 & wait", "timeout": 0.2}, "error", "time-out"),
        ({"run": "kill -9 $$"}, "error", "signal 9"),
    ],
)
def test_a_run_that_decides_nothing_says_why(empty, check, status, words):
    project, _ = only_check(empty, **check)
    verdict = project.cl("prove", "note", expect=1).check("docs")
    assert verdict["status"] == status
    assert words in verdict["note"]


def test_a_report_left_from_an_earlier_run_is_not_read(empty):
    run = f"mkdir -p out; test -e docs/lazy.md || {GREEN} out/report.xml"
    project, sandbox = only_check(empty, setup={"keep": ["out"]}, run=run, report="junit", report_path="out/*.xml")
    project.cl("prove", "note")
    write(sandbox, {"docs/lazy.md": "Lazy.\n"})
    assert project.cl("prove", "note", "-j", "1", expect=1).check("docs")["status"] == "inconclusive"


def test_an_edit_while_the_check_runs_earns_no_pass(empty):
    project, _ = only_check(empty, run=f"echo TODO >> {empty.sandbox('note')}/docs/note.md; ! grep -r TODO docs")
    assert project.cl("prove", "note", expect=1)["state"] == "stale"


def test_an_ignored_file_earns_no_pass(empty):
    project, sandbox = only_check(empty, run="test -e needed.local")
    write(sandbox, {"needed.local": ""})
    project.cl("prove", "note", expect=1)


def test_only_what_is_kept_survives_a_run(empty):
    run = "test ! -e litter && test ! -e deep/litter && mkdir -p deep/cache && touch litter deep/litter"
    run += f" && echo x >> deep/cache/n && cat deep/cache/n > {empty.tally}"
    project, _ = only_check(empty, setup={"keep": ["deep/cache"]}, run=run)
    project.cl("prove", "note")
    project.cl("prove", "note", "--rerun")
    assert project.runs("x") == 2


def test_a_check_that_hides_its_edit_from_git_does_not_poison_the_next(empty):
    run = "grep -q guide docs/guide.md && git update-index --assume-unchanged docs/guide.md && echo > docs/guide.md"
    project, _ = only_check(empty, run=run)
    project.cl("prove", "note", expect=None)
    assert project.cl("prove", "note", "--rerun", expect=None).check("docs")["status"] != "fail"


def same_size_and_time(sandbox):
    path = sandbox / "docs/note.md"
    before = path.stat()
    path.write_text("TODOs.\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def hidden_by(flag):
    def edit(sandbox):
        subprocess.run(["git", "update-index", flag, "docs/guide.md"], cwd=sandbox, check=True)
        write(sandbox, {"docs/guide.md": "Hidden.\n"})

    return edit


EDITS = {
    "an odd name": lambda sandbox: write(sandbox, {'docs/ราคา "x"\n\t.md': "", os.fsdecode(b"docs/\xff"): ""}),
    "a mode": lambda sandbox: (sandbox / "docs/guide.md").chmod(0o755),
    "a dangling link": lambda sandbox: (sandbox / "docs/link").symlink_to("nowhere"),
    "the same size and time": same_size_and_time,
    "assume-unchanged": hidden_by("--assume-unchanged"),
    "skip-worktree": hidden_by("--skip-worktree"),
    "a tracked file that is ignored": lambda sandbox: write(sandbox, {"docs/kept.local": "Edited.\n"}),
    "a deletion": lambda sandbox: write(sandbox, {"docs/guide.md": None}),
    "a folder in place of a file": lambda sandbox: write(sandbox, {"docs/guide.md": None, "docs/guide.md/a": ""}),
}


@pytest.mark.parametrize("edit", EDITS)
def test_every_kind_of_edit_makes_a_receipt_stale(empty, edit):
    project, sandbox = only_check(empty, {"docs/kept.local": "Kept.\n"}, **empty.docs_check)
    project.git("config", "core.trustctime", "false")
    os.utime(sandbox / "docs/note.md", (1e9, 1e9))
    project.cl("prove", "note")
    EDITS[edit](sandbox)
    assert project.state_of("note") == "stale"


def test_the_snapshot_is_what_git_add_would_give_after_any_sequence_of_edits(quick):
    sandbox = quick.note()
    steps = [
        "rm docs/guide.md",
        "echo back > docs/guide.md",
        "echo x > new.txt; git add new.txt",
        "git rm -qf --cached new.txt",
        "echo new.txt >> .gitignore",
        "echo forced > a.local; git add -f a.local",
        "git add -A; git commit -qm work; git rm -q --cached a.local",
        "mv src lib; ln -s lib src",
        "rm src; mv lib src",
        "git gc -q --prune=now; rm -r tests; touch tests",
        "git stash -qu",
    ]
    expected = "cp $(git rev-parse --git-path index) ../i; export GIT_INDEX_FILE=$PWD/../i; git add -A; git write-tree"
    for step in steps:
        subprocess.run(step, shell=True, cwd=sandbox, check=True)
        snapshot = quick.cl("status", "note")["snapshot"]
        assert snapshot == subprocess.getoutput(f"cd {sandbox}; {expected}"), step


def test_looking_never_writes_the_real_index(project):
    sandbox = project.change()
    indexes = [project.root / ".git/index", project.root / ".git/worktrees/round/index"]
    before = [(path.stat().st_ino, path.read_bytes()) for path in indexes]
    for root in (sandbox, project.root):
        (root / "pytest.ini").touch()
    project.cl("prove", "round")
    project.git("gc", "-q", "--prune=now")
    project.cl("prove", "round", "--rerun")
    assert [(path.stat().st_ino, path.read_bytes()) for path in indexes] == before


def test_variables_tools_and_copied_files_enter_the_key(empty, monkeypatch):
    write(empty.root, {"keys.local": "one"})
    write(empty.base, {"version": "1"})
    check = {"run": "test -e keys.local", "env": ["REGION"], "tools": [f"cat {empty.base}/version"]}
    project, _ = only_check(empty, setup={"copy": ["keys.local"]}, **check)
    project.cl("prove", "note")
    monkeypatch.setenv("REGION", "north")
    assert project.cl("prove", "note").check("docs")["why"] == "$REGION changed"
    write(empty.base, {"version": "2"})
    assert "the output of `cat" in project.cl("prove", "note").check("docs")["why"]
    write(empty.root, {"keys.local": "two"})
    assert project.cl("prove", "note").check("docs")["why"] == "a copied file changed"


@pytest.mark.parametrize("forgery", ["edited", "copied", "by hand"])
def test_a_forged_receipt_is_ignored_and_reported(quick, forgery):
    quick.note(files={"docs/note.md": "TODO\n"})
    quick.cl("prove", "note", expect=1)
    receipts = {json.loads(path.read_text())["status"]: path for path in quick.root.glob("receipts/*/*.json")}
    failed = receipts["fail"]
    if forgery == "copied":
        failed.unlink()
        shutil.copy(receipts["pass"], failed.parent)
    else:
        failed.write_text(
            failed.read_text().replace('"fail"', '"pass"') if forgery == "edited" else '{"status": "pass"}'
        )
    status = quick.cl("status", "note")
    assert (status.check("docs")["status"], status.codes) == ("stale", {"receipt-ignored"})
    assert quick.cl("receipts", "gc")["removed"]["unbelieved"] == 1


def test_a_script_that_a_check_starts_is_an_input_though_undeclared(empty):
    project, sandbox = only_check(empty, {"tools/check.sh": "true\n"}, run="sh tools/check.sh", inputs=["docs/**"])
    project.cl("prove", "note")
    write(sandbox, {"tools/check.sh": "false\n"})
    assert project.cl("prove", "note", expect=1).check("docs")["why"] == "tools/check.sh changed"


def test_an_editable_install_of_the_main_checkout_blocks(empty):
    environment = empty.base / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    [packages] = environment.glob("lib/*/site-packages")
    origin = {"url": empty.root.as_uri(), "dir_info": {"editable": True}}
    write(packages, {"shop-1.dist-info/direct_url.json": json.dumps(origin)})
    project, _ = only_check(empty, run=f"CI=1 {environment}/bin/python -c pass")
    verdict = project.cl("prove", "note", expect=1).check("docs")
    assert verdict["status"] == "error"
    assert "its own environment" in verdict["note"]
    assert "editable-install" in project.cl("doctor", expect=1).codes


def test_checks_do_not_inherit_a_git_hooks_repository(empty):
    project, _ = only_check(empty, run='test -z "$GIT_DIR$GIT_INDEX_FILE" && test "$CI" = 1 && ! read line')
    project.cl(
        "prove", "note", env={"GIT_DIR": str(project.root / ".git"), "GIT_INDEX_FILE": ".git/index"}, stdin="x\n"
    )


def newest_thread(pid):
    """Linux hands a signal that is sent to a thread's id to that thread."""
    return max(thread.id for thread in psutil.Process(pid).threads()) if sys.platform == "linux" else pid


@pytest.mark.parametrize(
    ("number", "receiver", "code"),
    [(signal.SIGINT, int, 130), (signal.SIGINT, newest_thread, 130), (signal.SIGKILL, int, -9)],
)
def test_a_stopped_cl_leaves_no_pass_and_no_process(empty, number, receiver, code):
    pipe = empty.base / "pipe"
    os.mkfifo(pipe)
    project, _ = only_check(empty, run=f"trap 'exit 0' INT TERM; exec 3> {pipe}; sleep 600 & echo $! >&3; wait")
    proving = project.spawn("prove", "note")
    with pipe.open() as told:
        told.readline()
        os.kill(receiver(proving.pid), number)
        assert select.select([told], [], [], 60)[0], "the signal was lost"
        assert told.read() == "", "the pipe closes once the check and its children are gone"
    proving.communicate()
    assert proving.returncode == code
    assert project.cl("status", "note").check("docs")["status"] == "missing"


def test_a_grandchild_does_not_outlive_its_check(empty):
    pipe = empty.base / "pipe"
    os.mkfifo(pipe)
    project, _ = only_check(empty, run=f"exec 3> {pipe}; (trap '' TERM; sleep 600) &")
    proving = project.spawn("prove", "note")
    assert pipe.read_text() == ""
    proving.communicate()
    assert proving.returncode == 0


def test_what_a_check_writes_into_a_folder_of_setups_does_not_survive(empty):
    project, sandbox = only_check(
        empty, setup={"run": "mkdir -p b.local/c"}, run="cp src/* b.local/c; cat b.local/c/prices.py"
    )
    project.cl("prove", "note")
    write(sandbox, {"src/prices.py": None, "src/other.py": ""})
    project.cl("prove", "note", expect=1)


@pytest.mark.parametrize("edit", [{"README.md": "TODO\n"}, {".gitattributes": "*.md eol=crlf\n"}])
def test_a_links_target_and_gits_attributes_enter_the_key(empty, edit):
    project, sandbox = only_check(empty, {"README.md": "Hello.\n"}, **empty.docs_check)
    (sandbox / "docs/index.md").symlink_to("../README.md")
    project.cl("prove", "note")
    write(sandbox, edit)
    assert project.state_of("note") == "stale"


@pytest.mark.parametrize("target", ["/anywhere", "../../beside", "../openspec/changes/note/proposal.md"])
def test_a_link_to_something_that_does_not_land_blocks(quick, target):
    (quick.note() / "docs/link").symlink_to(target)
    assert quick.cl("status", "note").blockers == {"link-escapes"}
