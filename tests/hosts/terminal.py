"""A host's own interface in a terminal. tmux draws the screen, so a test reads what a person would see."""

import os
import re
import subprocess
import time

import psutil

_PATIENCE = 120  # seconds


class Terminal:
    def __init__(self, socket, command, folder):
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(socket)]
        start = ["new-session", "-d", "-x", "180", "-y", "70", "-c", folder]
        # tmux would give a pane variables by which the hosts treat it as special.
        clean = ["env", "-i", *(f"{name}={value}" for name, value in os.environ.items()), "TERM=xterm-256color"]
        self._run(*start, *clean, *command, ";", "set", "-g", "remain-on-exit", "on")
        self._process = psutil.Process(int(self._run("display", "-p", "#{pane_pid}")))

    def screen(self):
        return self._run("capture-pane", "-p", "-J")

    def wait_for(self, *patterns):
        """The first of the patterns that is on a screen which has stopped changing."""
        deadline, before = time.monotonic() + _PATIENCE, None
        while time.monotonic() < deadline:
            screen = self.screen()
            found = next((pattern for pattern in patterns if re.search(pattern, screen)), None)
            if found and found == before:
                return found
            assert "Pane is dead" not in screen, screen
            before = found
            time.sleep(0.7)  # the hosts ignore keys that come at once after a question appears
        raise AssertionError(f"None of {patterns} appeared:\n{screen}")

    def press(self, *keys):
        for key in keys:
            self._run("send-keys", key)

    def say(self, text):
        self._run("send-keys", "-l", text)
        self.wait_for(re.escape(text))
        self.press("Enter")

    def close(self):
        started = []
        if self._process.is_running():
            started = [self._process, *self._process.children(recursive=True)]
        for process in started:
            if process.is_running():
                process.kill()
        self._run("kill-server")

    def _run(self, *words):
        return subprocess.run([*self._tmux, *map(str, words)], capture_output=True, text=True, check=True).stdout
