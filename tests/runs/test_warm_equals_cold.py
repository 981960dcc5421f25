"""Over random histories, the verdict with warm receipts and scratches is the verdict from a cold start."""

import random
import shutil
import sys
from contextlib import contextmanager

import yaml

from support import write

VENV = f"{sys.executable} -m venv --without-pip .venv"
SETUPS = [
    {"run": "sh generate.sh", "env": ["FLAVOUR"]},
    {"run": f"{VENV} && sh generate.sh"},
    {"run": f"{VENV} && sh generate.sh", "inputs": ["schema/"]},
    {"run": "sh generate.sh", "inputs": ["pytest.ini"], "env": ["FLAVOUR"]},
    {"run": f"{VENV} && mkdir made"},
]
# Each check fails on the word BAD in anything that it can see, and then litters wherever a later run would look.
LOOK = '! { cat src/* docs/* made/* .venv/litter keys.local; echo "$MODE"; stamp; } 2>/dev/null | grep -q BAD'
LITTER = "status=$?; for file in made/litter made/state .venv/litter; do echo BAD >> $file; done; exit $status"
SCOPES = [{}, {"inputs": ["docs/**"]}, {"inputs": ["src/**"], "env": ["MODE"]}, {"inputs": ["*.md"], "pass_env": "X"}]
GENERATORS = [
    'mkdir made && cp schema/state made/ && echo "$FLAVOUR" >> made/state\n',
    "mkdir made && cp schema/* made/\n",
    "mkdir made && cp src/state made/\n",
]


class History:
    def __init__(self, project, install, monkeypatch, seed):
        self.project, self.install, self.monkeypatch = project, install, monkeypatch
        self.random = random.Random(seed)
        files = {"generate.sh": GENERATORS[0], "schema/state": "fine\n", "src/state": "fine\n"}
        files[".gitignore"] = ".venv/\nmade/\n*.local\n"
        install("stamp", "echo fine")
        config = self.config()
        self.sandbox = project.start(config["checks"], files, setup=config["setup"], jobs=1).note()
        self.undo = None

    def config(self):
        checks = {name: {"run": f"{LOOK}; {LITTER}", **self.random.choice(SCOPES)} for name in ("docs", "other")}
        setup = self.random.choice(SETUPS) | {"copy": ["keys.local"]}
        return {"version": 1, "checks": checks, "setup": setup, "jobs": 1}

    def step(self):
        """Something goes bad, or the last thing that did is put right, or the config changes."""
        if self.undo and self.random.random() < 0.7:
            self.undo()
            self.undo = None
            return "undo"
        edits = {
            path: lambda word, path=path: write(self.sandbox, {path: f"{word}\n"})
            for path in ("src/state", "schema/state", "schema/more", "docs/guide.md")
        }
        edits |= {name: lambda word, name=name: self.monkeypatch.setenv(name, word) for name in ("MODE", "FLAVOUR")}
        edits["program"] = lambda word: self.install("stamp", f"echo {word}")
        edits["copy"] = lambda word: write(self.project.root, {"keys.local": f"{word}\n"})
        name = self.random.choice([*edits, "script", "config"])
        if name == "script":
            write(self.sandbox, {"generate.sh": self.random.choice(GENERATORS)})
        elif name == "config":
            self.project.commit({"changeloop.yaml": yaml.safe_dump(self.config()) + f"# {self.random.random()}\n"})
        else:
            if self.undo:
                self.undo()
            edits[name]("BAD")
            self.undo = lambda: edits[name](f"fine {self.random.randrange(3)}")
        return name

    def verdict(self):
        answer = self.project.cl("prove", "note", expect=None)
        return answer["state"], {check["name"]: check["status"] for check in answer["checks"]}, answer.blockers

    @contextmanager
    def cold(self):
        """With every receipt, scratch and remembered answer put aside."""

        def kept():
            places = ("shop/receipts", "shop.sandboxes/_*", "shop/.git/worktrees/_*", "shop/.git/changeloop/work/_*")
            return [path for glob in (*places, "shop/.git/changeloop/cache") for path in self.project.base.glob(glob)]

        aside = {path: self.project.base / f"aside-{number}" for number, path in enumerate(kept())}
        for path, place in aside.items():
            path.rename(place)
        yield
        for path in kept():
            shutil.rmtree(path)
        for path, place in aside.items():
            place.rename(path)


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("--histories")))


def test_a_warm_verdict_equals_a_cold_one(empty, install, monkeypatch, seed):
    history = History(empty, install, monkeypatch, seed)
    assert history.verdict()[0] == "proven"
    steps = []
    for _ in range(8):
        steps.append(history.step())
        warm = history.verdict()
        with history.cold():
            assert warm == history.verdict(), steps
