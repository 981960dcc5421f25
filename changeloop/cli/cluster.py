"""`--on`: running the checks on a cluster."""

from contextlib import closing
from typing import Annotated

import typer

from changeloop.cli.invocation import Invocation
from changeloop.teams import cluster

On = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the checks on the Dask cluster at this address.")]


def executor_at(run: Invocation, address: str | None) -> "cluster.Cluster | None":
    if not address:
        return None
    return run.resources.enter_context(closing(cluster.Cluster(run.project, address)))
