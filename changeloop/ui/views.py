"""All that the page can ask for without changing anything."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress

from changeloop.change import describe, proving, status
from changeloop.errors import Refusal
from changeloop.report import dashboard, diffs, formatting, history, timeline
from changeloop.report.case import redactor_of
from changeloop.report.diffs import Extent
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.ui import inbox, rendering, showing
from changeloop.ui.change_page import change_page
from changeloop.ui.messages import Viewer

View = Callable[[Project, Viewer, Mapping[str, str]], str]

_HUNKS = Extent(lines=1500, width=1000)
_WHOLE_FILE = Extent(lines=30_000, width=20_000, context=30_000)
_MOST_EVENTS = 100
_PERIODS = {"7": 7, "30": 30, "90": 90}


def _inbox(project: Project, viewer: Viewer, _: Mapping[str, str]) -> str:
    stamp, redactor = showing.stamp_of(project), redactor_of(project)
    changes = [describe.redacted(each, redactor) for each in status.of_all(project).changes]
    running = showing.running(project)
    changes = [each._replace(running=running.get(each.change)) for each in changes]
    facts = {"groups": inbox.grouped(changes), "is_landing": Journal.of_land(project).is_open}
    return rendering.render("inbox.html", project.home, viewer, stamp=stamp, notes=project.progress.notes, **facts)


def _history(project: Project, viewer: Viewer, query: Mapping[str, str]) -> str:
    events = [(event.change, entry) for event in history.events_of(project) if (entry := timeline.entry_of(event))]
    facts = dashboard.facts_of(project, _PERIODS.get(query.get("days", "")))
    return rendering.render("history.html", project.home, viewer, events=events[-_MOST_EVENTS:], **facts)


def _files(project: Project, viewer: Viewer, query: Mapping[str, str]) -> str:
    """Between two fixed trees, so that a file that loads late is still of the snapshot that the page shows."""
    old, new = (showing.object_id(project, query.get(side, "")) for side in ("old", "new"))
    wanted = set(map(showing.path_of, query.get("paths", "").split(",")))
    extent, redactor = _WHOLE_FILE if "whole" in query else _HUNKS, redactor_of(project)
    files = (file for file in diffs.files_between(project.git, old, new) if file.path in wanted)
    shown = [diffs.of_file(project.git, old, new, file, redactor, extent) for file in files]
    return rendering.render("files.html", project.home, viewer, files=shown, key_of=showing.key_of)


def _pulse(project: Project, _: Viewer, query: Mapping[str, str]) -> str:
    """Enough to tell whether a page is out of date. Only for one change does it look at a sandbox."""
    running = {name: formatting.visible(formatting.progress(each)) for name, each in showing.running(project).items()}
    snapshot = None
    with suppress(Refusal):  # the page itself says what is closed or broken
        if "id" in query:
            position = proving.workable(project, query["id"])
            snapshot = f"{position.tree}.{position.base.tree}"
    return json.dumps({"stamp": showing.stamp_of(project), "snapshot": snapshot, "running": running})


PAGES: dict[str, View] = {"inbox": _inbox, "change": change_page, "history": _history}
VIEWS: dict[str, View] = PAGES | {"files": _files, "pulse": _pulse}
