"""What is being proven."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from changeloop.contract.contract import NO_CONTRACT, Contract
from changeloop.contract.schema import Config
from changeloop.git import trees
from changeloop.git.refs import Commit
from changeloop.proof.findings import Waivers
from changeloop.store.project import Project


class OnBase(NamedTuple):
    """How a claim's tests fare without the change."""

    colour: str  # `red`, `green`, `absent` (they cannot run there, which is weaker than red) or `unknown`
    note: str = ""
    tests: tuple[str, ...] = ()  # the ids that are red or absent
    does_not_load: bool = False  # as against a hang or a crash
    red: tuple[str, ...] = ()  # those of `tests` that are known to fail


class Own(NamedTuple):
    """The change by itself, which stays the same when others land."""

    base: str
    tree: str
    identity: str  # of its diff and its contract


class Subject(NamedTuple):
    """A snapshot against its base, or a candidate against the target."""

    change: str
    tree: str
    base: Commit
    diff: Mapping[str, trees.Difference]
    config: Config
    contract: Contract
    tier_checks: Sequence[str]
    waivers: Waivers
    risk: str = "low"
    own: Own | None = None
    judged_by_person: bool = False
    at_land: bool = False
    # At Land: what the gate saw of each claim on its own base, and the test edits that the rest of the batch declares.
    on_own_base: Mapping[str, OnBase] = {}
    declared_elsewhere: Sequence[str] = ()


def subject_of_tree(project: Project, config: Config, base: Commit, tree: str, change_id: str = "") -> Subject:
    """A tree that makes no claims and has no waivers, of which only the checks can be judged."""
    diff = diff_between(project, base.tree, tree)
    return Subject(change_id, tree, base, diff, config, NO_CONTRACT, [], Waivers({}), at_land=True)


def diff_between(project: Project, old: str, new: str) -> dict[str, trees.Difference]:
    return project.cache.remember(("diff", old, new), lambda: trees.differences(project.git, old, new))
