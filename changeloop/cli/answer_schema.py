"""The schema of what `--json` answers, derived from the types in `change/answers.py`."""

from typing import Any, Literal, NamedTuple

from pydantic import create_model

from changeloop.change.answers import ChangeList, ChangeStatus
from changeloop.contract.models import Models
from changeloop.errors import Error


class Envelope(NamedTuple):
    ok: bool
    """True exactly when the exit code is 0."""
    version: Literal[1]
    notes: list[str]
    error: Error | None = None


_model = Models().of

AboutOneChange = create_model("AboutOneChange", __base__=(_model(Envelope), _model(ChangeStatus)))
AboutSeveralChanges = create_model("AboutSeveralChanges", __base__=(_model(Envelope), _model(ChangeList)))
Answer: Any = AboutOneChange | AboutSeveralChanges | _model(Envelope)
