"""Django's own test runner, which writes no report unless `runners/changeloop_django.py` extends it."""

import json
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path
from typing import get_args

from changeloop.proof.reports import Report, Run, text, tidy
from changeloop.proof.reports.sources import Sources, line_in
from changeloop.proof.results import Outcome, Result

_RUNNER = Path(__file__).with_name("runners") / "changeloop_django.py"
_OUTCOMES: dict[str, Outcome] = {outcome: outcome for outcome in get_args(Outcome)}
_WRAPPED = "ImportError: Failed to import test module"


def offer_runner(folder: Path, env: dict[str, str]) -> None:
    """Put it on a run's PYTHONPATH. It is a copy, since an isolated check may not see where cl is installed."""
    folder.mkdir(exist_ok=True)
    shutil.copy(_RUNNER, folder)
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (env.get("PYTHONPATH"), str(folder))))


def read(run: Run) -> Report:
    sources, tests = Sources(run), []
    durations: defaultdict[str, float] = defaultdict(float)
    for label, content in text.reports(run):
        with text.expecting(label, "the JSON of changeloop_django.Runner"):
            for row in json.loads(content):
                tests.append(_result(row, sources))
                durations[tests[-1].file] += row["seconds"]
    return tidy.report(run, tests)._replace(durations=dict(durations))


def _result(row: dict[str, str], sources: Sources) -> Result:
    file, message = sources.relative(row["file"]), row["message"]
    if message.startswith(_WRAPPED):  # the cause follows the last frame of the traceback that it quotes
        message = re.split(r"(?m)^ .*\n", message)[-1]
    return Result(file, row["suite"], row["name"], _OUTCOMES[row["outcome"]], message, line_in(file, row["trace"]))
