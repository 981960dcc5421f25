"""Shell scripts stand in for agents. Each keeps its briefs, and can tell the test that it has got somewhere."""

import json
import os
import select
import shlex

import pytest

from support import CL, write


class Stage:
    cl = shlex.join(CL)
    finish = 'echo Done. > "docs/$CL_CHANGE.md"'

    def __init__(self, project):
        self.project = project
        self.notify = f"cat >> {project.base}/events"
        os.mkfifo(project.base / "signals")
        self._signals = os.open(project.base / "signals", os.O_RDWR)

    def start(self, *names, **settings):
        self.project.start({"docs": self.project.docs_check}, **{"backoff": 0.01} | settings)
        for name in names:
            self.project.note(name, {f"docs/{name}.md": "TODO: the prices\n"})
        return self.project

    def agent(self, body, name="agent"):
        base = self.project.base
        opening = f'cat > "{base}/brief-$CL_CHANGE-$CL_ATTEMPT"\necho {name} >> {self.project.tally}\n'
        write(base, {f"{name}.sh": f"{opening}{body}\n"})
        return f"sh {base}/{name}.sh"

    def brief(self, attempt, name="note"):
        return (self.project.base / f"brief-{name}-{attempt}").read_text()

    def signal(self, words):
        return f"echo {words} > {self.project.base}/signals"

    def wait(self):
        """The words of the next signal."""
        line = b""
        while not line.endswith(b"\n"):
            assert select.select([self._signals], [], [], 120)[0]
            line += os.read(self._signals, 1)
        return line.decode().split()

    def events(self):
        path = self.project.base / "events"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def stage(empty):
    return Stage(empty)
