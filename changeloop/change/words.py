"""What people and agents write to each other. It is stored and sent on, and may contain a pasted secret."""

import os
import re

from changeloop.change.position import Position
from changeloop.errors import Invalid
from changeloop.sandbox import environment, secrets
from changeloop.store.project import Project
from changeloop.store.redaction import Redactor

LONGEST = 10_000

_SECRET_NAME = r"(?i)(^|_)(PASS|PAT|AUTH|CREDENTIALS?)$|(KEY|TOKEN|SECRET|PASSWORD|PASSWD)(_[A-Z]+)?$"


def redactor(project: Project, position: Position) -> Redactor:
    """An agent has the whole environment, so any variable that is named like a secret counts as one."""
    undeclared = (name for name in os.environ if re.search(_SECRET_NAME, name))
    names = [*environment.declared_names(position.policy), *undeclared]
    return secrets.redactor_for(project, position.policy, names, position.sandbox.path)


def kept(project: Project, position: Position, text: str, what: str) -> str:
    """The text as it may be stored. `what` names it in a refusal."""
    check(text, what)
    return cleaned(project, position, text)


def cleaned(project: Project, position: Position, text: str) -> str:
    whole = text.encode(errors="replace").decode().replace("\r\n", "\n")
    return redactor(project, position)(whole.strip())


def check(text: str, what: str) -> None:
    if not text.strip():
        raise Invalid("usage", f"The {what} is empty.", "Give its text, in quotes.")
    if len(text) > LONGEST:
        raise Invalid("usage", f"The {what} is longer than {LONGEST:,} characters.", "Shorten it.")
