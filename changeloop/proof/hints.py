"""Why a run may have failed that passes by hand: it names a file that was left out, or a variable that was withheld."""

import posixpath
import re
from collections.abc import Collection, Iterator

from changeloop.contract import kinds, parts, patterns
from changeloop.errors import listing
from changeloop.git import trees
from changeloop.proof.context import RunContext
from changeloop.proof.outcome import Outcome
from changeloop.sandbox import environment

_PATH = r"[\w.@+-]*[./][\w./@+-]+"
_NAME = r"""(?<=['"`\u2018])[\w-]+(?=['"`\u2019])|(?<=: )[\w-]+(?=:)|(?<=open )[\w-]+"""
_MOST_NAMED = 200


def added_to(outcome: Outcome, context: RunContext) -> Outcome:
    job = context.job
    if outcome.status == "pass" or job.purpose or not context.part or not kinds.reads_tree(job.check):
        return outcome
    output = _output_of(outcome, context)
    if outcome.category == "setup":
        variables, owner, commands = environment.of_setup(job.config), "`setup`", [job.config.setup.run or ""]
        hints = []
    else:
        variables, owner, commands = context.variables, "the check", kinds.commands_of(job.check)
        hints = [_left_out(context, context.part, output)]
    text = "\n".join([output, *map(kinds.command_text, commands)])
    hints.append(environment.advice(variables, context.scratch.git, text, owner))
    if not any(hints):
        return outcome
    return outcome._replace(note=" ".join(filter(None, [outcome.note and f"{outcome.note}.", *hints])))


def files_named(outcome: Outcome, context: RunContext) -> list[str]:
    """By a run that ended before any test, as when one of them does not compile."""
    if outcome.status == "pass" or any(test.outcome != "unloaded" for test in outcome.tests):
        return []
    words = set(_paths_in(_output_of(outcome, context)))
    files = patterns.files_of(context.project, context.job.tree) if words else {}
    return [path for path in files if not words.isdisjoint(_endings(path))][:_MOST_NAMED]


def _output_of(outcome: Outcome, context: RunContext) -> str:
    output = "\n".join([context.log.text(), *(test.message for test in outcome.tests if test.outcome != "pass")])
    return re.sub(r"\x1b\[[\d;]*m", "", output).replace(f"{context.scratch.path}/", "")


def _left_out(context: RunContext, part: parts.Part, output: str) -> str:
    every = patterns.files_of(context.project, context.job.tree)
    hidden = parts.left_out(context.project, context.job.tree, part)
    words = {*_paths_in(output), *re.findall(_NAME, output)}
    words.update([word.replace(".", "/") for word in words])  # a Python module
    words -= {name for path in every.keys() - set(hidden) for name in _names_for(path, words)}
    named = [path for path in hidden if any(_names_for(path, words))]
    if not named:
        return ""
    return f"Its output names {listing(named)}, which the run did not see: add what it reads to `inputs`."


def _paths_in(output: str) -> Iterator[str]:
    for word in set(re.findall(rf"(?<![\w./@+-]){_PATH}", output)):
        yield re.sub(r"^(\.\.?/)+", "", word).rstrip("./")


def _names_for(path: str, words: Collection[str]) -> Iterator[str]:
    """The words that stand for the file: its path, the same without the extension, or a folder that holds it."""
    for place in (path, posixpath.splitext(path)[0], *trees.parents_of(path)):
        yield from (name for name in _endings(place) if name in words)


def _endings(path: str) -> list[str]:
    steps = path.split("/")
    return ["/".join(steps[start:]) for start in range(len(steps))]
