"""What all the kinds share: their configuration, the entry point, and the quick paths."""

import pickle
import re
from pathlib import Path

import pytest
import yaml

from changeloop.change.evaluation import evaluate
from changeloop.change.proving import workable
from changeloop.contract.validation import read_config
from changeloop.errors import Invalid
from changeloop.proof.scheduler import Scheduler
from changeloop.store.project import Project

from support import write

DOCS = Path(__file__).parents[2] / "docs"
HEAVY = {"typer", "pydantic", "git", "yaml", "filelock", "rich", "detect_secrets", "regopy", "psutil"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("check", "fix"),
    [
        ({"uses": "secret"}, "Did you mean `secrets`?"),
        ({"uses": "secrets", "with": {"path": "src"}}, "Did you mean `paths`?"),
        ({"uses": "golden", "with": {"run": "ls"}}, "Add `with.file`."),
        ({"uses": "golden", "with": {"run": "ls", "file": "../a"}}, "inside it"),
        ({"uses": "review", "with": {"reviewers": "a", "opinions": 2}}, "more than there are"),
        ({"uses": "secrets", "run": "ls"}, "either `run:`"),
        ({"uses": "secrets", "inputs": "src"}, "does not apply"),
        ({"run": "ls", "new_only": True}, "`report: sarif`"),
        ({"run": "ls", "service": {"run": "ls", "redy": "/"}}, "Did you mean `ready`?"),
        ({"run": "ls", "service": {"run": "ls"}, "isolate": True}, "inside `run`"),
    ],
)
def test_a_mistake_comes_with_its_fix(check, fix):
    with pytest.raises(Invalid) as raised:
        read_config(yaml.safe_dump({"version": 1, "checks": {"it": check}}).encode())
    assert fix in raised.value.fix


def test_every_recipe_is_valid():
    for recipe in blocks("recipes.md", "yaml"):
        read_config(f"version: 1\n{recipe}".encode())


def test_the_documented_plugin_works_and_a_broken_one_is_an_error(empty):
    entry_points = "[changeloop.checks]\nlong-lines = long_lines\nbroken = broken\n"
    package = {
        "long_lines.py": blocks("extending.md", "python")[0],
        "broken.py": "def run(trial):\n    raise SystemExit(0)\n",
        "ours-1.dist-info/METADATA": "Name: ours\nVersion: 1\n",
        "ours-1.dist-info/entry_points.txt": entry_points,
    }
    write(empty.base / "site", package)
    env = {"PYTHONPATH": str(empty.base / "site")}
    checks = {"docs": empty.docs_check, "long": {"uses": "long-lines", "with": {"most": 200}}, "it": {"uses": "broken"}}
    empty.start(checks=checks)
    write(empty.cl("change", "new", "note", "--why", "Notes", env=env)["sandbox"], {"docs/a.md": "\n" + "a" * 201})
    empty.contract("note", [])
    answer = empty.cl("prove", "note", expect=1, env=env)
    assert [(remark["file"], remark["line"]) for remark in answer.check("long")["remarks"]] == [("docs/a.md", 2)]
    assert answer.check("it")["status"] == "error"


def test_a_cached_proof_imports_nothing_heavy_and_its_jobs_can_travel(empty):
    pytest.importorskip("regopy", reason="the `policy` extra is not installed")
    checks = {
        "docs": empty.docs_check,
        "secrets": {"uses": "secrets"},
        "policy": {"uses": "policy"},
        "golden": {"uses": "golden", "with": {"run": "cat a.txt", "file": "a.txt"}},
        "hunks": {"uses": "untested-hunks", "with": {"check": "docs"}},
        "review": {"uses": "review", "with": {"reviewers": """echo '{"findings": []}'"""}},
    }
    empty.start(checks, {"a.txt": "a", "policies/a.rego": "package changeloop\ndeny contains 1 if false\n"}).note()
    empty.cl("prove", "note")
    for command in ("status", "prove"):
        answer = empty.cl(command, "note", env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert all(check["reused"] for check in answer["checks"])
        assert not HEAVY.intersection(re.findall(r"\| +(\w+)$", answer.err, re.MULTILINE))
    project = Project(empty.root)
    jobs = [check.job for check in evaluate(Scheduler(project), workable(project, "note")).proof.checks]
    assert pickle.loads(pickle.dumps(jobs)) == jobs
