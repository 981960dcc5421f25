"""`cl prove --base`, on a branch that has no change."""

import json
import shutil

import pytest

from support import FIX, NEW_TEST, OLD_TESTS, write

BASE = ("prove", "--base", "main")


def on_a_branch(project):
    project.start()
    project.git("switch", "-qc", "feature")
    project.commit({"src/prices.py": FIX["src/prices.py"]})
    write(project.root, {"tests/test_rounding.py": NEW_TEST + "\n\ndef test_old_news():\n    assert total([]) == 0\n"})
    return project


@pytest.fixture
def branch(shared):
    return shared(on_a_branch)


def test_committed_and_uncommitted_work_is_judged_and_left_alone(branch):
    before = branch.everything()
    answer = branch.cl(*BASE)
    assert (answer["state"], answer["change"], answer["next"], branch.everything()) == (
        "proven",
        "feature",
        None,
        before,
    )
    assert list(answer["added_tests"].values()) == ["red", "green"]
    assert "test_old_news" in answer.finding("test-already-passes")["message"]
    runs = branch.runs("unit")
    assert "2 added tests; on the base: 1 fail, 1 pass" in branch.run(*BASE).out
    branch.cl("change", "new", "round", "--from", "feature", "--target", "main", "--take", "--kept")
    assert (branch.cl("prove", "round").check()["reused"], branch.runs("unit")) == (True, runs)


def test_the_bases_policy_finds_a_weakened_test(branch):
    lenient = branch.read("changeloop.yaml").replace("junitxml", "ignore=tests/test_prices.py --junitxml")
    broken = FIX["src/prices.py"].replace("${", "{")
    write(
        branch.root,
        {"changeloop.yaml": lenient, "src/prices.py": broken, "tests/test_prices.py": OLD_TESTS.replace("$", "")},
    )
    answer = branch.cl(*BASE, expect=1)
    assert (answer.blockers, "check-edited" in answer.codes) == ({"test-weakened"}, True)
    summary = branch.run(*BASE, "--markdown")
    assert (summary.code, summary.out[:2], "test-weakened" in summary.out, "cl report" in summary.out) == (
        1,
        "**",
        True,
        False,
    )


def test_a_check_that_waits_for_land_runs(empty):
    project = empty.start({"docs": empty.docs_check | {"when": "land"}})
    write(project.root, {"docs/a.md": "TODO\n"})
    assert project.cl(*BASE, expect=1).check("docs")["status"] == "fail"


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")
def test_a_project_that_has_never_seen_cl(empty):
    test = 'require("node:test")("{}", () => require("node:assert").ok(require("./a.js") >= {}));\n'
    empty.git("init", "-q", "-b", "main")
    package = json.dumps({"name": "shop", "scripts": {"test": "node --test"}})
    empty.commit({"package.json": package, "a.js": "module.exports = 1;\n", "a.test.js": test.format("is one", 1)})
    write(empty.root, {"a.js": "module.exports = 2;\n", "a.test.js": test.format("is two", 2)})
    before = sorted(empty.root.iterdir()), empty.everything()
    answer = empty.cl(*BASE, expect=1, env={"npm_config_offline": "true"})
    assert (answer.blockers, "`cl init` would write" in answer["notes"][0]) == ({"test-removed"}, True)
    assert (sorted(empty.root.iterdir()), empty.everything()) == before


def test_a_shallow_clone_is_told_what_to_fetch(quick):
    quick.git("switch", "-qc", "feature")
    quick.commit({"docs/a.md": "A.\n"})
    clone = quick.base / "clone"
    quick.git("clone", "-q", "--depth=1", f"file://{quick.root}", clone)
    quick.git("switch", "-q", "--detach", cwd=clone)
    command = quick.cl("prove", "--base", "origin/main", cwd=clone, expect=1)["next"]["command"]
    quick.git(*command.split()[1:], cwd=clone)
    assert quick.cl("prove", "--base", "origin/main", cwd=clone)["state"] == "proven"
    assert "origin/main" in quick.cl(*BASE, cwd=clone, expect=2)["error"]["fix"]
