"""`cl schema`: JSON Schemas, made from the models."""

import json
from typing import Annotated, Any, Literal

import typer

from changeloop.cli.commands import LOOKING, command, root
from changeloop.cli.invocation import Invocation
from changeloop.store.records import Json

Name = Literal["config", "claims", "answer"]


def schema_of(name: Name) -> Json:
    from pydantic import TypeAdapter

    from changeloop.cli.answer_schema import Answer
    from changeloop.contract.schema import Claims, Config

    model: Any = {"config": Config, "claims": Claims, "answer": Answer}[name]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **TypeAdapter(model).json_schema()}


@command(root, "schema", lambda answer: [json.dumps(answer["schema"], indent=2)], LOOKING)
def schema(
    run: Invocation, name: Annotated[Name, typer.Argument(help="changeloop.yaml, claims.yaml, or what --json gives.")]
) -> Json:
    """Print a JSON Schema."""
    return {"schema": schema_of(name)}
