"""A state machine over several changes, with kills, that holds three invariants after every step.

Its changes are plain, stacked, or in another tool's worktree, and may take work from the checkout.

1. What lands is what was proven: the target never holds a tree on which the check fails.
3. Isolation: only Land and `--take` touch the user's files, index, HEAD and stash, and no worktree of theirs goes.
4. Nothing is lost: every line that anyone wrote is in a file, under a ref or in the trash.

`pytest tests/loop/test_invariants.py --steps 2000 -s` runs it at length.
"""

import itertools
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from support import DOCS_CLAIM, Project, write

# Two changes can each pass alone and fail together.
CHECK = 'test "$(cat docs/* | grep -c heavy)" -le 1'
FILES = st.sampled_from([f"docs/{letter}.md" for letter in "abcdef"])
SLOTS = st.integers(0, 2)
STEPS_PER_RUN = 40


class Loop(RuleBasedStateMachine):
    def __init__(self, base, tally):
        super().__init__()
        self.tally = tally
        self.project = Project(base).start({"docs": {"run": CHECK}})
        self.numbers = itertools.count()
        self.names = {}
        self.places = {}
        self.parents = {}
        self.worktrees = []
        self.written = set()
        self.proven_tips = {self.tip()}
        self.users_own = self.project.everything()
        self.is_landing = False

    def tip(self):
        return self.project.git("rev-parse", "main")

    def append(self, root, path, weight="light"):
        line = f"line-{next(self.numbers)}-{weight}"
        with (root / path).open("a") as file:
            file.write(f"{line}\n")
        self.written.add(line)

    def may_have_landed(self):
        self.users_own = self.project.everything()
        self.is_landing = (self.project.state / "journal.json").exists()
        self.tally["open journals"] += self.is_landing
        for slot, name in list(self.names.items()):
            if not self.is_landing and list(self.project.root.glob(f"openspec/changes/archive/*-{name}")):
                self.tally["landings"] += 1
                del self.names[slot]

    def change_in(self, slot, *options, cwd=None):
        if slot not in self.names:
            name = f"change-{next(self.numbers)}"
            opened = self.project.cl("change", "new", name, "--why", "Why not", *options, cwd=cwd)
            self.names[slot], self.places[name] = name, Path(opened["sandbox"])
            write(self.places[name], {f"openspec/changes/{name}/claims.yaml": json.dumps({"claims": [DOCS_CLAIM]})})
            self.append(self.places[name], f"docs/{name}.md")
        return self.names[slot]

    def try_cl(self, *args, **how):
        return self.project.cl(*args, expect=None, **how)

    @initialize()
    def begin_with_work_in_progress(self):
        self.append(self.project.root, "pytest.ini")
        self.project.git("stash", "-q")
        self.append(self.project.root, "staged.txt")
        self.project.git("add", "staged.txt")
        self.users_own = self.project.everything()
        self.stack(0)
        self.borrow_a_worktree()

    @rule(slot=SLOTS, path=FILES, weight=st.sampled_from(["light", "light", "heavy"]))
    def edit(self, slot, path, weight):
        sandbox = self.places[self.change_in(slot)]
        if sandbox.exists():
            self.append(sandbox, path, weight)

    @precondition(lambda self: len(self.names) < 3)
    @rule(parent=SLOTS)
    def stack(self, parent):
        name, free = self.change_in(parent), set(range(3)) - set(self.names)
        if free and self.try_cl("status", name)["state"] != "landing" and self.try_to_sync(parent) == 0:
            self.parents[self.change_in(min(free), "--parent", name)] = name
            self.tally["stacked"] += 1

    @precondition(lambda self: len(self.names) < 3)
    @rule()
    def borrow_a_worktree(self):
        theirs = self.project.base / f"theirs-{next(self.numbers)}"
        self.project.git("worktree", "add", "-qb", theirs.name, theirs)
        self.worktrees.append(theirs)
        self.change_in(min(set(range(3)) - set(self.names)), "--here", cwd=theirs)
        self.tally["borrowed"] += 1

    @rule(slot=SLOTS)
    def take(self, slot):
        if self.try_cl("change", "new", self.change_in(slot), "--take").code == 0:
            assert self.project.git("status", "--porcelain") == ""
            self.append(self.project.root, staged := f"staged-{next(self.numbers)}.txt")
            self.project.git("add", staged)
            self.users_own = self.project.everything()
            self.tally["taken"] += 1

    @rule(path=FILES, commits=st.booleans())
    def edit_the_target(self, path, commits):
        self.append(self.project.root, path)
        if commits and not self.is_landing:
            self.project.git("add", "docs")
            self.project.git("commit", "-qm", "By hand", "docs")
            self.proven_tips.add(self.tip())
        self.users_own = self.project.everything()

    @rule(slot=SLOTS)
    def prove(self, slot):
        self.try_cl("prove", self.change_in(slot))

    @rule(slot=SLOTS)
    def accept(self, slot):
        self.prove(slot)
        self.try_cl("accept", self.change_in(slot), "--yes")

    @rule(slots=st.lists(SLOTS, min_size=1, max_size=2, unique=True), accepts=st.booleans())
    def land(self, slots, accepts):
        for slot in slots if accepts else ():
            self.accept(slot)
        self.try_cl("land", *map(self.change_in, slots))
        self.may_have_landed()

    @rule(slot=SLOTS, calls=st.integers(0, 24), moment=st.sampled_from(["before", "after"]))
    def kill_a_land(self, slot, calls, moment):
        """The count of git calls starts when the journal opens."""
        self.accept(slot)
        base = self.project.base
        strike = f"test -e {self.project.state}/journal.json && echo >> {base}/calls"
        strike += f" && test $(wc -l < {base}/calls) -gt {calls} && kill -9 0"
        lines = [strike * (moment == "before"), f'{shutil.which("git")} "$@"; code=$?', strike * (moment == "after")]
        write(base, {"calls": "", "bin/git": "\n".join(["#!/bin/sh", *lines, "exit $code\n"])})
        (base / "bin/git").chmod(0o755)
        answer = self.project.run("land", self.change_in(slot), env={"PATH": f"{base}/bin:{os.environ['PATH']}"})
        self.tally["kills"] += answer.code == -9
        self.may_have_landed()

    @precondition(lambda self: self.is_landing)
    @rule(way_out=st.sampled_from(["--resume", "--abort"]))
    def recover(self, way_out):
        self.try_cl("land", way_out)
        self.may_have_landed()
        assert not self.is_landing
        assert not (self.project.root / ".git/index.lock").exists()

    @rule(slot=SLOTS)
    def sync(self, slot):
        self.try_to_sync(slot)

    def try_to_sync(self, slot):
        name = self.change_in(slot)
        answer = self.try_cl("change", "sync", name)
        for problem in answer.json.get("error", {}).get("problems", ()):
            path = self.places[name] / problem["file"]
            path.write_text("".join(line for line in path.read_text().splitlines(True) if line.startswith("line")))
            self.tally["conflicts"] += 1
        return answer.code

    @rule(slot=SLOTS, comes_back=st.booleans())
    def abandon(self, slot, comes_back):
        name = self.change_in(slot)
        if self.try_cl("change", "abandon", name).code == 0:
            if comes_back:
                self.places[name] = Path(self.project.cl("change", "restore", name)["sandbox"])
            else:
                del self.names[slot]

    @invariant()
    def what_lands_is_what_was_proven(self):
        self.tally["steps"] += 1
        if (tip := self.tip()) not in self.proven_tips:
            assert len(self.project.git("grep", "heavy", tip, "--", "docs", check=False).splitlines()) <= 1
            assert "Accepted by" in self.project.git("log", "-1", "--format=%B", tip)
            for child, parent in self.parents.items():
                has_child, has_parent = (
                    self.project.git("ls-tree", tip, f"docs/{each}.md") for each in (child, parent)
                )
                assert has_parent or not has_child
                assert not has_parent or f"-{parent}/" in self.project.git("ls-tree", "-r", tip, "openspec")
            self.proven_tips.add(tip)

    @invariant()
    def only_land_touches_the_users_checkout(self):
        assert self.project.everything() == self.users_own
        assert self.project.git("diff", "--cached", "--name-only", "--", "staged*")
        assert all((theirs / ".git").exists() for theirs in self.worktrees)

    @invariant()
    def nothing_is_lost(self):
        refs = self.project.git("for-each-ref", "--format=%(refname)").split()
        found = self.project.git("grep", "-h", "^line-", *refs, check=False).split()
        places = [self.project.root, self.project.sandbox(""), self.project.state / "trash", *self.worktrees]
        search = ["grep", "-rhs", "--exclude-dir=.git", "--exclude-dir=_scratch*", "^line-", *places]
        found += subprocess.run(search, capture_output=True, text=True).stdout.split()
        assert not self.written.difference(found)

    def teardown(self):
        assert self.project.cl("log", "--verify")["verified"]


def test_the_invariants_hold_under_kills(tmp_path, pytestconfig):
    tally, folders = Counter(), itertools.count()
    for number in itertools.count():
        is_covered = all(tally[each] for each in ("landings", "taken"))
        if tally["steps"] >= pytestconfig.getoption("--steps") and (is_covered or number > 9):
            break
        run_state_machine_as_test(
            seed(number)(lambda: Loop(tmp_path / str(next(folders)), tally)),
            settings=settings(
                max_examples=3,
                stateful_step_count=STEPS_PER_RUN,
                deadline=None,
                database=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            ),
        )
    print(dict(tally))
    assert is_covered
