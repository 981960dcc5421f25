"""`uses: policy`: the project's Rego files over the change's paths, diff, claims and risk."""

import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec

from changeloop.contract import kinds, patterns
from changeloop.errors import how_to_install, listing
from changeloop.git import trees
from changeloop.proof.reports import Level, Remark
from changeloop.proof.trial import CannotRun, Outcome, Trial, judged, remark
from changeloop.sandbox import shell
from changeloop.store.records import Json

_LEVELS: dict[str, Level] = {"deny": "error", "warn": "warning"}


def run(trial: Trial) -> Outcome:
    """The base's rules apply whatever the change does to them. Its own version must pass too, so none lands broken."""
    if not find_spec("regopy"):
        raise CannotRun(f"it needs the `policy` extra. {how_to_install('policy')}")
    old, new = (_modules(trial, tree) for tree in (trial.job.parent, trial.job.tree))
    versions = [modules for modules in ([old] if old == new else [old, new]) if modules]
    if not versions:
        raise CannotRun("`with.files` selects no policy file")
    facts = _facts(trial)
    remarks: list[Remark] = []
    for modules in versions:
        rules = _evaluate(trial, modules, facts)
        if not rules.keys() & _LEVELS.keys():
            return Outcome("inconclusive", f"{listing(modules)} has no rule `deny` or `warn` in `package changeloop`")
        remarks += (found for rule in _LEVELS for found in _remarks(rule, rules.get(rule, [])))
    return judged(dict.fromkeys(remarks))


def _modules(trial: Trial, tree: str) -> dict[str, str]:
    entries = trees.listing(trial.git, tree)
    chosen = {path: entries[path] for path in patterns.select(trial.options["files"], entries)}
    return {path: content.decode(errors="replace") for path, content in trees.read(trial.git, chosen).items()}


def _facts(trial: Trial) -> Json:
    change = trial.change
    files = trial.files(["**", *([f"!/{change.contract_folder}/"] if change.contract_folder else [])])
    paths = [file.path for file in files]
    tests = set(kinds.test_files(trial.job.config.tests, paths))
    described = [
        {"path": file.path, "status": file.status, "test": file.path in tests, "removed": file.removed}
        | {"binary": file.is_binary, "added": [{"line": number, "text": text} for number, text in file.added]}
        for file in files
    ]
    contract = {"why": change.why, "claims": change.claims, "retires": change.retires}
    return {"paths": paths, "files": described, "risk": change.risk, **contract}


def _evaluate(trial: Trial, modules: dict[str, str], facts: Json) -> Json:
    folder = trial.context.folder
    request, answer = folder / "request.json", folder / "answer.json"
    request.write_text(json.dumps({"modules": modules, "input": facts}, ensure_ascii=False), "utf-8", "replace")
    answer.unlink(missing_ok=True)
    command = [sys.executable, "-m", "changeloop.proof.builtin.rego", str(request), str(answer)]
    ending = shell.run(command, folder, trial.context.variables.environment(), trial.context.log, trial.seconds_left())
    if ending.code != 0 or not answer.exists():
        raise CannotRun(f"{listing(modules)} could not be evaluated: {ending.mishap or 'the log has the cause'}")
    rules: Json = json.loads(answer.read_bytes())
    return rules


def _remarks(rule: str, results: object) -> Iterator[Remark]:
    """Whatever a rule gives counts, except `false` and an empty collection."""
    if results is False:
        return
    for result in results if isinstance(results, list | dict) else [results]:
        said = result if isinstance(result, dict) else {}
        message = said.get("msg") or (result if isinstance(result, str) else f"`{rule}` gives {json.dumps(result)}.")
        line = said.get("line") if isinstance(said.get("line"), int) else None
        yield remark(str(said.get("file", "")), line, "policy", str(message), str(said.get("fix", "")), _LEVELS[rule])
