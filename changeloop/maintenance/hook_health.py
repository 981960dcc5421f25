"""What `cl doctor` says about each agent host: whether its hooks are intact, have ever run, and have what they need."""

import time
from collections.abc import Iterator

from changeloop.agents import firings, freeze, install, pins
from changeloop.agents.events import TOOL
from changeloop.agents.layouts import LAYOUTS
from changeloop.errors import listing
from changeloop.maintenance.finding import Finding
from changeloop.store.project import Project


def _drift(project: Project) -> Iterator[Finding]:
    for message in pins.drift(project):
        fix = "If you did not make that edit, find out who did. `cl agent install HOST` writes it anew."
        yield Finding("hook-drift", message, fix)


def _freeze(project: Project) -> Iterator[Finding]:
    if freeze.frozen(project):
        yield Finding("frozen", "Agents are frozen.", "A person lifts that with `cl freeze --lift`.", "warning")


def _firings(project: Project) -> Iterator[Finding]:
    for host, layout in LAYOUTS.items():
        fired = firings.last(project, host)
        if fired:
            when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(max(fired.values())))
            message = f"The {host} hook last fired here at {when}."
            if TOOL not in fired:
                message += " No tool call has reached the guard yet."
            yield Finding("hook-fired", message, level="ok")
        elif install.has_hooks(project, host):
            message = f"The {host} hook has never fired here, so the guard may be off."
            yield Finding("hook-never-fired", message, layout.trust, "warning")


def _grants(project: Project) -> Iterator[Finding]:
    for host in LAYOUTS:
        if install.has_hooks(project, host) and (lacking := install.lacking(project, host)):
            message = f"The {host} settings lack what an agent needs in this clone: {listing(lacking, 4)}."
            yield Finding("host-settings-stale", message, f"Run `cl agent install {host}`.", "warning")


CHECKS = (_drift, _freeze, _firings, _grants)
