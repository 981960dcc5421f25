"""The main specs of a tree. A spec, or any folder of them, may be a link to another place in the repository."""

import os
from collections.abc import Iterable, Iterator, Mapping

from changeloop.contract import kinds
from changeloop.errors import Problem
from changeloop.git import trees
from changeloop.git.process import Git

_MOST_LINKS_FOLLOWED = 40


class SpecFiles:
    """A name is a path within `openspec/specs/`. A place is where that file really lies, from the root."""

    def __init__(self, git: Git, tree: str) -> None:
        self._git = git
        self._entries = trees.listing(git, tree, [kinds.SPECS])
        self.has_links = any(entry.mode == trees.LINK_MODE for entry in self._entries.values())
        if self.has_links:
            self._entries = trees.listing(git, tree)
        links = {path: entry for path, entry in self._entries.items() if entry.mode == trees.LINK_MODE}
        self._links = {path: os.fsdecode(text) for path, text in trees.read(git, links).items()}

    def place(self, name: str) -> str | None:
        """None, if a link leads to where Land cannot write."""
        return self._follow(f"{kinds.SPECS}/{name}")

    def places(self, names: Iterable[str]) -> dict[str, str]:
        return {name: place for name in names if (place := self.place(name))}

    def entries(self) -> dict[str, trees.Entry]:
        """Every file, under its name."""
        return dict(self._below(self.place(""), "", ()))

    def read(self, names: Iterable[str] | None = None) -> dict[str, bytes]:
        if names is None:
            return trees.read(self._git, self.entries())
        places = self.places(names).items()
        return trees.read(self._git, {name: self._entries[place] for name, place in places if place in self._entries})

    def edits(self, specs: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
        """What to write where. A spec that is deleted takes its own link along."""
        edits = {place: specs[name] for name, place in self.places(specs).items()}
        for name, content in specs.items():
            folder, _, file = name.rpartition("/")
            link = f"{self.place(folder)}/{file}"
            if content is None and link in self._links:
                edits[link] = None
        return edits

    def faults(self, names: Iterable[str]) -> Iterator[Problem]:
        """Why deltas could not be merged into these."""
        taken: dict[str, str] = {}
        for name in names:
            path = f"{kinds.SPECS}/{name}"
            link = next((step for step in (*trees.parents_of(path), path) if step in self._entries), path)
            place = self.place(name)
            if not place:
                message = "This is a file or a submodule, where a folder of specs must be."
                if link in self._links:
                    message = f"This link leads to {self._links[link]}, which this repository does not contain."
                fix = "On the target, put the spec itself there, or a relative link that stays in the repository."
                yield Problem(link, None, message, fix)
            elif taken.setdefault(place, name) != name:
                message = f"Through a link, {taken[place]} and {name} are one spec, and each has a delta."
                yield Problem(link, None, message, "Join the two deltas into one.")

    def _follow(self, path: str) -> str | None:
        walked: list[str] = []
        ahead = path.split("/")
        followed = 0
        while ahead:
            step = ahead.pop(0)
            here = "/".join([*walked, step])
            if step in ("", "."):
                continue
            if step == ".." and walked:
                walked.pop()
            elif here in self._links:
                followed += 1
                if followed > _MOST_LINKS_FOLLOWED or self._links[here].startswith("/"):
                    return None
                ahead = self._links[here].split("/") + ahead
            elif step.lower() in ("..", ".git") or (ahead and here in self._entries):  # a submodule, or a file
                return None
            else:
                walked.append(step)
        return "/".join(walked) or None

    def _below(self, folder: str | None, prefix: str, above: tuple[str, ...]) -> Iterator[tuple[str, trees.Entry]]:
        if not folder or folder in above:
            return
        for path, entry in self._entries.items():
            if not path.startswith(f"{folder}/"):
                continue
            name = prefix + path.removeprefix(f"{folder}/")
            if path not in self._links:
                yield name, entry
            elif (place := self._follow(path)) and place in self._entries:
                yield name, self._entries[place]
            else:
                yield from self._below(place, f"{name}/", (*above, folder))
