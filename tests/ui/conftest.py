"""A real `cl ui` at a pseudo-terminal, and one Chromium for all tests."""

import http.client
import json
import os
import re
import shutil
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support import TOOLS

CHROMIUM = shutil.which("chromium", path=f"{TOOLS / 'env/bin'}{os.pathsep}{os.environ['PATH']}")
AXE = TOOLS / "node_modules/axe-core/axe.min.js"


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, project, *args, env=None):
        self.terminal = project.at_terminal("ui", *args, env=env)
        self.terminal.delaybeforesend = None
        self.link = self.next_link()
        self.greeting = self.terminal.before
        self.host = urlsplit(self.link).netloc
        self.root = self.cookie = ""

    def next_link(self):
        self.terminal.expect(r"(http://\S+)\s")
        return self.terminal.match[1]

    def request(self, path, body=None, **headers):
        headers = {"Host": self.host, "Cookie": self.cookie} | {k.replace("_", "-"): v for k, v in headers.items()}
        connection = http.client.HTTPConnection(self.host, timeout=60)
        connection.request("GET" if body is None else "POST", path, body, {k: v for k, v in headers.items() if v})
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read().decode())

    def sign_in(self):
        cookie = self.request(f"/?{urlsplit(self.link).query}").headers["Set-Cookie"]
        self.cookie, self.root = cookie.partition(";")[0], re.search(r"Path=([^;]+)", cookie)[1]
        return self

    def get(self, page="", **headers):
        return self.request(self.root + page, **headers)

    def shown(self, change):
        bar = re.search(r'<section id="bar".*>', self.get(f"change?id={change}").text)[0]
        return dict(re.findall(r'data-(snapshot|base|terms)="(\w*)"', bar))

    def act(self, verb, change, shown=None, **fields):
        act = {"verb": verb, "change": change, "shown": shown or self.shown(change), **fields}
        return self.request(f"{self.root}act", json.dumps(act), Origin=f"http://{self.host}")

    def outcome(self):
        """Of the slow act that has started."""
        while not (outcome := self.get("activity").json["outcome"]):
            self.get("pulse")
        return outcome

    def stop(self):
        """All that it has printed since its link."""
        self.terminal.sendintr()
        said = self.terminal.read()
        assert self.terminal.wait() == 0, said
        return said


@pytest.fixture
def serve():
    servers = []

    def start(project, *args, **how):
        servers.append(Server(project, *args, **how))
        return servers[-1]

    yield start
    for server in servers:
        if server.terminal.isalive():
            assert "Traceback" not in server.stop()


@pytest.fixture(scope="module")
def browser():
    if not (CHROMIUM and AXE.exists()):
        pytest.skip("needs Chromium and axe-core: run .ci/tools")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, serve):
    """The inbox of a new server. No page may raise an error, break its policy or ask another host for anything."""
    context, trouble = browser.new_context(reduced_motion="reduce"), []
    context.set_default_timeout(60_000)

    def open_inbox(project, *args):
        page = context.new_page()
        page.server = serve(project, *args)
        own = (f"http://{page.server.host}/", "data:")
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("console", lambda said: "Failed to load resource" in said.text or trouble.append(said.text))
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
        page.goto(page.server.link)
        page.wait_for_selector("#inbox")
        page.wait_for_load_state()
        return page

    yield open_inbox
    context.close()
    assert not trouble


@pytest.fixture
def audit():
    def passes_axe(page, looks=((1280, "light"), (360, "dark"))):
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        for width, scheme in looks:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
            assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.set_viewport_size({"width": 1280, "height": 800})

    return passes_axe
