"""Finding what there is to show of a change: in its sandbox, in this clone's records, or in git alone."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from changeloop.change import candidate, delivery, describe, overlap, proof_file, registry, status
from changeloop.change.answers import ChangeStatus
from changeloop.change.branches import current_config
from changeloop.change.evaluation import Evaluation, evaluate
from changeloop.change.position import position_of
from changeloop.change.record import LEAD, Change
from changeloop.contract import kinds
from changeloop.contract.config import receipts_folder
from changeloop.errors import Invalid, Refusal, listing
from changeloop.git import refs, trees
from changeloop.proof.receipts import Receipts
from changeloop.proof.scheduler import Scheduler
from changeloop.report import history
from changeloop.sandbox.secrets import redactor_for
from changeloop.store.journal import being_landed
from changeloop.store.project import Project
from changeloop.store.redaction import Redactor


class Sides(NamedTuple):
    old: str | None  # a shallow clone may lack it
    new: str
    with_specs: str  # `new`, with the deltas merged into the specs
    contract: str  # its folder in `new`


class Case(NamedTuple):
    status: ChangeStatus
    sides: Sides | None = None
    receipts: Receipts | None = None
    keys: Sequence[str] = ()  # of the runs that compared it with its base
    lacking: Sequence[str] = ()  # sentences on what is not at hand
    evaluation: Evaluation | None = None  # of an open change


def case_of(project: Project, change_id: str | None) -> Case:
    is_foreign = change_id and registry.is_id(change_id) and not registry.find(project, change_id)
    if change_id and is_foreign and (landed := _from_git(project, change_id)):
        return landed
    change = registry.load(project, change_id)
    if change.id not in being_landed(project):
        change = delivery.settled(project, change)
        with suppress(Refusal):  # status says what is closed or broken, and the way out
            return _of_open(project, registry.load_open(project, change.id))
    told = status.status_of(project, change)
    if told.state == "archived":
        return _of_archived(project, change, told)
    if told.state == "abandoned":
        return _of_abandoned(project, change, told)
    return Case(told, lacking=["The sandbox cannot be read now, so there is no evidence and no diff."])


def _of_open(project: Project, change: Change) -> Case:
    started, scheduler = time.time_ns(), Scheduler(project)
    position = position_of(project, change)
    evaluation = evaluate(scheduler, position)
    told = describe.describe(scheduler, evaluation)
    overlaps = map(describe.finding_result, overlap.findings_of(project, position, started))
    told = describe.redacted(told._replace(findings=[*told.findings, *overlaps]), redactor_of(project))
    sides = Sides(position.base.tree, position.tree, position.tree, kinds.contract_folder(change.id))
    lacking = []
    try:
        sides = sides._replace(with_specs=candidate.build(project, position, position.base.tree).tree)
    except Refusal:
        lacking.append("The delta specs do not merge, so the spec diff leaves them out. They are in the contract.")
    receipts = scheduler.receipts(evaluation.subject.config)
    return Case(told, sides, receipts, sorted(scheduler.consulted), lacking, evaluation)


def _of_archived(project: Project, change: Change, told: ChangeStatus) -> Case:
    assert told.commit
    folder = _archive_folder(project, told.commit, change.id)
    runs = (event for event in history.events_of(project) if (event.kind, event.change) == ("run", change.id))
    keys = {(run.text("check"), run.text("purpose")): run.text("key") for run in runs if run.text("purpose")}
    sides, lacking = _of_commit(project, told.commit, folder or kinds.contract_folder(change.id))
    return Case(told, sides, _receipts(project), list(keys.values()), [*lacking, *_of_linked(change.linked)])


def _of_abandoned(project: Project, change: Change, told: ChangeStatus) -> Case:
    assert change.ending
    ending = change.ending.work[LEAD]
    base = refs.merge_base(project.git, ending.head, refs.branch_ref(change.target))
    sides = Sides(base and base.tree, ending.snapshot, ending.snapshot, kinds.contract_folder(change.id))
    lacking = [f"No verdict is kept of an abandoned change. `cl change restore {change.id}` opens it again."]
    return Case(told, sides, lacking=[*lacking, *_of_linked(change.linked)])


def _from_git(project: Project, change_id: str) -> Case | None:
    head = refs.commit_at(project.git_here, "HEAD")
    folder = head and _archive_folder(project, head.id, change_id)
    if not head or not folder:
        return None
    path = f"{folder}/proof.json"
    adding = ("-1", "--format=%H", "--no-patch", "--diff-filter=A", "--diff-merges=first-parent", "--no-show-signature")
    commit = project.git.run("log", *adding, head.id, "--", f":(literal){path}") or head.id
    content = trees.read_file(project.git, head.id, path)
    if content is None:
        raise Invalid("no-proof", f"{folder} has no proof.json, so cl did not land it.", f"Read `git log -- {folder}`.")
    proof = proof_file.parse(content, path)
    sides, lacking = _of_commit(project, commit, folder)
    lacking.append("It landed from another clone. The verdict is what its proof.json says, and was not checked here.")
    lacking.append("The ledger's entries and the usage records stay in that clone.")
    if content != trees.read_file(project.git, commit, path):
        lacking.append("Its proof.json was edited after it landed.")
    told = proof.status()._replace(change=change_id, commit=commit)
    return Case(told, sides, _receipts(project), lacking=[*lacking, *_of_linked(proof.linked)])


def _of_commit(project: Project, commit: str, folder: str) -> tuple[Sides, list[str]]:
    parent = refs.commit_at(project.git, f"{commit}^")
    lacking = [] if parent else ["This clone is too shallow for the diff. `git fetch --unshallow` gets the rest."]
    return Sides(parent and parent.tree, commit, commit, folder), lacking


def _of_linked(linked: Collection[str]) -> list[str]:
    return [f"The diff leaves out the linked repositories: {listing(linked, 20)}."] if linked else []


def _archive_folder(project: Project, commit: str, change_id: str) -> str | None:
    names = [
        name for name in trees.children(project.git, commit, kinds.ARCHIVE) if kinds.is_archive_of(change_id, name)
    ]
    return f"{kinds.ARCHIVE}/{max(names)}" if names else None


def redactor_of(project: Project) -> Redactor:
    with suppress(Refusal):
        if config := current_config(project):
            return redactor_for(project, config)
    return Redactor()


def _receipts(project: Project) -> Receipts | None:
    with suppress(Refusal):
        return Receipts(receipts_folder(project, current_config(project)))
    return None
