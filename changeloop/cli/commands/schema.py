"""`cl schema`: JSON Schemas, made from the models."""

import json
from typing import Annotated, Any, Literal, NamedTuple

import typer
from pydantic import TypeAdapter

from changeloop.cli.answer_schema import Answer
from changeloop.cli.command import LOOKING, command, root
from changeloop.cli.invocation import Invocation
from changeloop.contract.schema import Claims, Config
from changeloop.contract.validation import MODELS
from changeloop.store.records import Json

Name = Literal["config", "claims", "answer"]


class Schema(NamedTuple):
    schema: Json


def schema_of(name: Name) -> Json:
    model: Any = {"config": MODELS.of(Config), "claims": MODELS.of(Claims), "answer": Answer}[name]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **TypeAdapter(model).json_schema()}


@command(root, "schema", lambda answer: [json.dumps(answer.schema, indent=2)], LOOKING)
def schema(
    run: Invocation, name: Annotated[Name, typer.Argument(help="changeloop.yaml, claims.yaml, or what --json gives.")]
) -> Schema:
    """Print a JSON Schema."""
    return Schema(schema_of(name))
