import json
import time

import pytest

HOUR = 3600
DAY = 24 * HOUR


class Script:
    """Writes a past into the ledger, since no test can wait for weeks."""

    def __init__(self, project):
        self.file = project.state / "ledger.jsonl"
        self.file.parent.mkdir(exist_ok=True)
        self.now = self.clock = time.time()

    def open(self, change, days_ago):
        self.change, self.clock = change, self.now - days_ago * DAY
        return self.then("new")

    def then(self, event, hours=0, **facts):
        self.clock += hours * HOUR
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.clock))
        with self.file.open("a") as file:
            entry = {"version": 1, "number": 0, "time": stamp, "event": event, "change": self.change, **facts}
            print(json.dumps(entry), file=file)
        return self

    def prove(self, state="proven", seconds=10, reused=0, **facts):
        status = "pass" if state == "proven" else "fail"
        self.then("run", check="unit", purpose="", status=status, seconds=seconds, receipt="0" * 12)
        return self.then("prove", state=state, ran=1, reused=reused, seconds_saved=30 * reused, **facts)

    def land(self, hours):
        return self.then("accept", hours, by="Ann", level="terminal").then("land", commit=self.change)


@pytest.fixture
def with_history():
    def write(project):
        script = Script(project)
        vacuous = {"state": "building", "blockers": ["claim-vacuous"]}
        script.open("a", 40).prove().land(1)
        script.open("b", 30).prove(**vacuous).prove(reused=1).land(2).then("land", commit="b")
        script.open("c", 20).prove(**vacuous).prove(reused=1).then("reject", 1).prove(reused=1).land(2)
        script.open("d", 5).prove(**vacuous).then("waive", name="unit").prove(seconds=100).land(20)
        script.open("e", 3).prove(reused=1).land(4).then("undo", commit="undoing")
        for verdict in ("deny", "deny", "ask", "deny"):
            script.then("guard", verdict=verdict, rule="force-push", host="claude", command="git push --force")
        return script

    return write
