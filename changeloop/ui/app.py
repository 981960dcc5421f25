"""The routes. All the work is a worker's."""

import asyncio
import json
from importlib.resources import files
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from changeloop.store.codec import from_json, to_json
from changeloop.ui.access import Access, guarded
from changeloop.ui.messages import SLOW, Act, Outcome, Reply, Step, Task, Verb, Viewer
from changeloop.ui.workers import Workers

LARGEST_BODY = 128 << 10

_MOST_VIEWS_AT_ONCE = 4
_VIEWS = dict.fromkeys(("inbox", "change", "history", "files"), "text/html") | {"pulse": "application/json"}
_SHARED_STYLES = ("page.css", "review.css", "dashboard.css")


class Activity(NamedTuple):
    """The last slow act. It is kept here, so that a page that is reloaded finds it again."""

    number: int
    verb: Verb
    change: str
    steps: dict[str, Step]
    outcome: Outcome | None = None


class _Routes:
    def __init__(self, workers: Workers, viewer: Viewer) -> None:
        self._workers = workers
        self._viewer = viewer
        self._room = asyncio.Semaphore(_MOST_VIEWS_AT_ONCE)
        self._activity: Activity | None = None
        self._following: asyncio.Task[None] | None = None

    async def view(self, request: Request) -> Response:
        name = request.path_params.get("name", "inbox")
        if name not in _VIEWS:
            return PlainTextResponse("There is no such page. Go back to the inbox.", 404)
        async with self._room:
            reply = await self._workers.do(Task(self._viewer, name, dict(request.query_params)))
        return _response(reply, _VIEWS[name])

    async def activity(self, _: Request) -> Response:
        return _json(self._activity)

    async def act(self, request: Request) -> Response:
        if not self._viewer.name:
            return _json(Outcome("This page is read-only.", "needs-person", "A person runs `cl ui` to decide."), 403)
        body = b""
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                return _json(Outcome(f"That is more than {LARGEST_BODY:,} bytes.", "too-large", "Shorten it."), 413)
        try:
            act = from_json(Act, json.loads(body))
        except (ValueError, RecursionError) as error:
            return _json(Outcome(f"The request cannot be read: {error}.", "usage", "Reload the page."), 400)
        task = Task(self._viewer, act=act)
        if act.verb not in SLOW:
            return _response(await self._workers.do(task))
        last = self._activity
        if last and not last.outcome:
            return _json(_busy_with(last), 409)
        self._activity = Activity(last.number + 1 if last else 1, act.verb, act.change, {})
        self._following = asyncio.create_task(self._follow(task, self._activity))
        return _json(Outcome("It has started."), 202)

    async def _follow(self, task: Task, activity: Activity) -> None:
        reply = await self._workers.do(task, lambda step: activity.steps.update({step.label: step}))
        self._activity = activity._replace(outcome=reply.outcome)


def application(access: Access, workers: Workers, viewer: Viewer) -> ASGIApp:
    own = _Routes(workers, viewer)
    routes = [
        Route("/", own.view),
        Route("/act", own.act, methods=["POST"]),
        Route("/activity", own.activity),
        Route("/shared.css", _shared_styles),
        Mount("/static", StaticFiles(packages=[("changeloop.ui", "static")])),
        Route("/{name}", own.view),
    ]
    return guarded(Starlette(routes=[Mount(access.root, routes=routes)]), access)


def _busy_with(activity: Activity) -> Outcome:
    message = f"Nothing was started: the page is still {SLOW[activity.verb].format(activity.change)}."
    return Outcome(message, "busy", "It does one such thing at a time. Try again once that has ended.")


async def _shared_styles(_: Request) -> Response:
    folder = files("changeloop.report") / "templates"
    return Response(b"".join((folder / name).read_bytes() for name in _SHARED_STYLES), media_type="text/css")


def _response(reply: Reply, media_type: str | None = None) -> Response:
    if reply.outcome:
        return _json(reply.outcome, reply.status)
    return Response(reply.body, reply.status, media_type=media_type)


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(to_json(value)), status, media_type="application/json")
