"""Works out a first `changeloop.yaml` from a project's manifests, without running them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Ecosystem(NamedTuple):
    name: str


class Guess(NamedTuple):
    ecosystems: list[Ecosystem]
    ignore: list[str]
    unknown: list[str]


def detect(root: Path, files: Sequence[str]) -> Guess:
    return Guess([], [], ["No test command was found."])


def render(guess: Guess, *, receipts: str | None = None) -> str:
    folder = f"receipts: {receipts}\n" if receipts else ""
    return f"version: 1\n{folder}checks:\n  unit:\n    run: echo 'Put the test command in changeloop.yaml.'; exit 1\n"
