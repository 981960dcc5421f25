"""Landing accepted changes as one batch: prove the last tree once, and on a failure bisect to the culprit."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change import adoption, answer, register, steps, strands
from changeloop.change.assessment import Assessment, AtLand, assess
from changeloop.change.position import Position, onto
from changeloop.change.register import Change
from changeloop.change.strands import Strand
from changeloop.contract import kinds, patterns
from changeloop.errors import Refusal
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.land import candidate, commits, publish, sequel, together
from changeloop.land.candidate import Candidate
from changeloop.land.commits import Proven
from changeloop.proof.bench import Bench
from changeloop.sandbox import setup
from changeloop.store import ledger
from changeloop.store.journal import Plan
from changeloop.store.project import Project
from changeloop.store.records import Json

_MOST_REBUILDS = 5


class _Layer(NamedTuple):
    gate: Assessment
    position: Position  # against the target as it is now
    candidate: Candidate


class Queue:
    """For changes that have passed the gate and share a target. `results` gets an answer or a refusal for each."""

    def __init__(self, bench: Bench, *, message: str | None, dry_run: bool) -> None:
        self._bench = bench
        self.project = bench.project
        self.message = message
        self._dry_run = dry_run
        self.results: dict[str, Json | Refusal] = {}

    def land(self, gated: Sequence[Assessment], rebuilds: int = 0) -> None:
        layers, later = self._stack(gated)
        try:
            if layers:
                self.publish(self._prove(layers))
        except Refusal as refusal:
            batch = [layer.gate for layer in layers]
            if isinstance(refusal, publish.Moved) and rebuilds < _MOST_REBUILDS:
                self.project.progress.note("The target has moved. Building the candidate again.")
                self.land(batch, rebuilds + 1)
            elif len(batch) > 1 and refusal.code in ("candidate-fails", "overlap") and not self._dry_run:
                self.project.progress.note(f"These {len(batch)} changes cannot land together. Trying each half.")
                self.land(batch[: len(batch) // 2])
                self.land(batch[len(batch) // 2 :])
            elif refusal.code == "journal-open":
                raise
            else:
                self._refuse(batch, refusal)
        if later:
            self.land(later)

    def tips(self, position: Position) -> list[Commit]:
        return [strands.tip_of(strand.member.project, strand.member.branch) for strand in position.strands]

    def _stack(self, gated: Sequence[Assessment]) -> tuple[list[_Layer], list[Assessment]]:
        """Each change on top of the one before. One that clashes with another of the batch waits for the next."""
        tips = self.tips(gated[0].position)
        layers: list[_Layer] = []
        later = []
        for gate in gated:
            position = onto(self.project, gate.position, tips)._replace(change=register.load(self.project, gate.id))
            if layers and kinds.CONFIG_FILE in layers[-1].position.diff:
                later.append(gate)  # it must land under the policy that the other brings
                continue
            try:
                built = candidate.build(
                    self.project, position, layers[-1].candidate.tree if layers else position.target.tree
                )
            except Refusal as refusal:
                if layers and not self._dry_run:
                    later.append(gate)
                else:
                    self._refuse([gate], refusal)
            else:
                layers.append(_Layer(gate, position, built))
        return layers, later

    def _prove(self, layers: Sequence[_Layer]) -> list[Proven]:
        def at_land(layer: _Layer) -> AtLand:
            seen = {verdict.claim.id: verdict.on_base for verdict in layer.gate.proof.claims if verdict.on_base}
            declared = [test for other in layers if other is not layer for test in _declared_edits(other.gate)]
            return AtLand(layers[-1].candidate.tree, layer.candidate.own_paths, seen, declared)

        judged = self._bench.settle(lambda: [assess(self._bench, layer.position, at_land(layer)) for layer in layers])
        batch = [
            Proven(layer.candidate, assessment, answer.describe(self._bench, assessment))
            for layer, assessment in zip(layers, judged, strict=True)
        ]
        for proven in batch:
            if proven.assessment.state != "accepted":
                raise _failure(proven)
        return batch

    def publish(self, batch: Sequence[Proven]) -> None:
        project, first = self.project, batch[0].assessment.position
        changes = [proven.assessment.position.change for proven in batch]
        ref = refs.branch_ref(first.change.target)
        if any(register.load(project, change.id).decisions != change.decisions for change in changes):
            raise publish.Moved(ref)  # someone has thought again while the checks ran
        diff = trees.differences(project.git, first.target.tree, batch[-1].candidate.tree)
        given_up = _adopted_copies(project, ref, changes)
        if self._dry_run:
            _refuse_overlap(first, batch[-1].candidate.tree, given_up)
            self.results |= {p.assessment.id: p.answer | {"dry_run": True, "paths": list(diff)} for p in batch}
            return
        made = commits.make(project, batch, self.message)
        landed = [commits.landed(proven, its[""]) for proven, its in zip(batch, made, strict=True)]
        facts = {
            "landed": landed,
            "message": self.message,
            "given_up": given_up,
            "notes": _advice_for_the_checkout(first, diff),
        }
        plan = _plan(first, {name: commit for its in made for name, commit in its.items()}, changes, facts)
        together.start(project, plan)
        sequel.finish(project, plan)
        for proven, entry in zip(batch, landed, strict=True):
            sandbox = proven.assessment.position.sandbox.path
            closed = {"state": "archived", "next": None, "sandbox": str(sandbox) if sandbox.exists() else None}
            self.results[entry["change"]] = (
                proven.answer | closed | {name: entry[name] for name in ("commit", "archive")}
            )

    def _refuse(self, batch: Sequence[Assessment], refusal: Refusal) -> None:
        for gate in batch:
            described = answer.describe(self._bench, gate)
            if refusal.code == "conflict":
                described["next"] = steps.step("agent", "It conflicts with the target.", f"cl change sync {gate.id}")
            own = refusal.answer if refusal.answer.get("change") == gate.id else described
            self.results[gate.id] = Refusal(refusal.code, refusal.message, refusal.fix, refusal.problems).showing(own)
            if not self._dry_run:
                ledger.append(self.project, "refused", gate.id, cause=refusal.code)


def _plan(position: Position, commits_by_name: dict[str, str], changes: Sequence[Change], sequel_facts: Json) -> Plan:
    def plan_of(strand: Strand, facts: Json) -> Plan:
        member, names = strand.member, [change.id for change in changes]
        ref = refs.branch_ref(member.branch)
        return publish.plan_for(member.project, ref, strand.target.id, commits_by_name[member.name], names, facts)

    lead, *others = position.strands
    touched = (strand for strand in others if strand.member.name in commits_by_name)
    linked = [
        (os.path.relpath(strand.member.project.home, lead.member.project.home), plan_of(strand, {}))
        for strand in touched
    ]
    return plan_of(lead, sequel_facts | {"linked": linked})


def _adopted_copies(project: Project, ref: str, changes: Sequence[Change]) -> list[str]:
    adopting = [change for change in changes if change.adopted]
    checkout = (publish.checkout_of(project, ref) if adopting else None) or project.home
    return [path for change in adopting for path in adoption.untouched_copy(change, checkout)]


def _refuse_overlap(position: Position, tree: str, given_up: list[str]) -> None:
    for strand, part in zip(position.strands, strands.parts_of(position.strands, tree), strict=True):
        if checkout := publish.checkout_of(strand.member.project, refs.branch_ref(strand.member.branch)):
            publish.refuse_overlap(checkout, strand.target.id, part, given_up)


def _advice_for_the_checkout(position: Position, diff: dict[str, trees.Difference]) -> list[str]:
    notes = []
    if position.policy.setup.run and patterns.select(setup.inputs_of(position.policy), diff):
        notes.append(
            f"The setup's inputs have changed. In your checkout, run: {kinds.command_text(position.policy.setup.run)}"
        )
    if any(new and new.mode == trees.SUBMODULE_MODE for _, new in diff.values()):
        notes.append("A submodule has moved. In your checkout, run: git submodule update --init --recursive")
    return notes


def _declared_edits(gate: Assessment) -> list[str]:
    retired = [retirement.test for retirement in gate.position.contract.declared.retires]
    return [*retired, *(test.id for test in gate.proof.declared_edits)]


def _failure(proven: Proven) -> Refusal:
    position, described = proven.assessment.position, dict(proven.answer)
    if position.is_behind:
        why = f"It does not hold on top of {position.change.target} as that is now. Bring that in, and mend it."
        described["next"] = steps.step("agent", why, f"cl change sync {position.change.id}")
    elif described["next"]["owner"] == "agent":
        why = "It fails as it would land, with the specs merged and the contract archived. Mend that, and prove it."
        described["next"] = steps.step("agent", why, f"cl prove {position.change.id}")
    message = f"The tree that {position.change.id} would land is not proven. Nothing has moved."
    return Refusal("candidate-fails", message, f"Run `{described['next']['command']}`.").showing(described)
