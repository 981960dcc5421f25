"""Landing accepted changes as one batch: prove the last tree once, and on a failure bisect to the culprit."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change import candidate, gate, registry, stacks
from changeloop.change.answers import ChangeStatus, Step
from changeloop.change.candidate import Candidate
from changeloop.change.describe import describe, redacted
from changeloop.change.evaluation import AtLand, Evaluation, evaluate
from changeloop.change.position import Position, onto
from changeloop.contract import kinds
from changeloop.errors import Error, Refusal
from changeloop.land import publish
from changeloop.land.commits import Proven
from changeloop.land.publishers import Publisher
from changeloop.proof.scheduler import Scheduler
from changeloop.sandbox.secrets import redactor_for
from changeloop.store import ledger

_MOST_REBUILDS = 5


class _Layer(NamedTuple):
    gated: Evaluation
    position: Position  # against the target as it is now
    candidate: Candidate


class Queue:
    """For changes that have passed the gate and share a target. `results` gets a status for each."""

    def __init__(self, scheduler: Scheduler, publisher: Publisher, *, dry_run: bool = False) -> None:
        """In a dry run no part of a batch lands, so there is no use in trying the rest on top of it."""
        self._scheduler = scheduler
        self._project = scheduler.project
        self._publisher = publisher
        self._dry_run = dry_run
        self.results: dict[str, ChangeStatus] = {}

    def land(self, gated: Sequence[Evaluation], rebuilds: int = 0) -> None:
        layers, later = self._stack(gated)
        if layers:
            self._land_batch(layers, rebuilds)
        if later:
            self.land(later)

    def _land_batch(self, layers: Sequence[_Layer], rebuilds: int) -> None:
        batch = [layer.gated for layer in layers]
        try:
            proven = self._prove(layers)
            if culprit := next((_failed(each) for each in proven if gate.obstacle(each.evaluation)), None):
                self._split_or_refuse(batch, *culprit)
            else:
                self.results |= {status.change: status for status in self._publisher.publish(proven)}
        except Refusal as refusal:
            if refusal.code == "journal-open":
                raise
            if isinstance(refusal, publish.Moved) and rebuilds < _MOST_REBUILDS:
                self._project.progress.note("The target has moved. Building the candidate again.")
                self.land(batch, rebuilds + 1)
            else:
                self._split_or_refuse(batch, refusal.error)

    def _stack(self, gated: Sequence[Evaluation]) -> tuple[list[_Layer], list[Evaluation]]:
        """Each change on top of the one before. One that clashes with another of the batch waits for the next."""
        tips = self._publisher.tips(gated[0].position)
        layers: list[_Layer] = []
        later = []
        for each in sorted(gated, key=lambda each: len(stacks.ancestors(self._project, each.position.change))):
            if each.awaited in (other.id for other in gated) and not self._dry_run:
                later.append(each)  # so each change of a stack lands as the tree that it was proven on
                continue
            position = onto(self._project, each.position, tips)._replace(change=registry.load(self._project, each.id))
            if layers and kinds.CONFIG_FILE in layers[-1].position.diff:
                later.append(each)  # it must land under the policy that the other brings
                continue
            below = layers[-1].candidate.tree if layers else position.target.tree
            if error := stacks.obstacle(self._project, position.change, below):
                self._split_or_refuse([each], error)
                continue
            try:
                layers.append(_Layer(each, position, candidate.build(self._project, position, below)))
            except Refusal as refusal:
                if layers and not self._dry_run:
                    later.append(each)
                else:
                    self._split_or_refuse([each], refusal.error)
        return layers, later

    def _prove(self, layers: Sequence[_Layer]) -> list[Proven]:
        def judge(layer: _Layer) -> Evaluation:
            seen = {verdict.claim.id: verdict.on_base for verdict in layer.gated.proof.claims if verdict.on_base}
            declared = [test for other in layers if other is not layer for test in _declared_edits(other.gated)]
            at_land = AtLand(layers[-1].candidate.tree, layer.candidate.own_paths, seen, declared)
            return evaluate(self._scheduler, layer.position, at_land)

        judged = self._scheduler.settle(lambda: [judge(layer) for layer in layers])
        redactor = redactor_for(self._project, layers[0].position.policy)
        return [
            Proven(layer.candidate, evaluation, redacted(describe(self._scheduler, evaluation), redactor))
            for layer, evaluation in zip(layers, judged, strict=True)
        ]

    def _split_or_refuse(self, batch: Sequence[Evaluation], error: Error, culprit: ChangeStatus | None = None) -> None:
        if len(batch) > 1 and error.code in ("candidate-fails", "overlap", "commit-msg") and not self._dry_run:
            self._project.progress.note(f"These {len(batch)} changes cannot land together. Trying each half.")
            self.land(batch[: len(batch) // 2])
            self.land(batch[len(batch) // 2 :])
            return
        for gated in batch:
            status = culprit if culprit and culprit.change == gated.id else describe(self._scheduler, gated)
            if error.code == "conflict":
                step = Step("agent", "It conflicts with the target.", f"cl change sync {gated.id}")
                status = status._replace(next=step)
            self.results[gated.id] = status._replace(error=error)
            if not self._dry_run:
                ledger.append(self._project, "refused", gated.id, cause=error.code)


def _declared_edits(gated: Evaluation) -> list[str]:
    retired = [retirement.test for retirement in gated.position.contract.declared.retires]
    return [*retired, *(test.id for test in gated.proof.declared_edits)]


def _failed(proven: Proven) -> tuple[Error, ChangeStatus]:
    name, step = proven.status.change, proven.status.next
    if proven.evaluation.position.is_behind:
        why = f"It does not pass on top of {proven.status.target} as that is now. Bring that in, and fix it."
        step = Step("agent", why, f"cl change sync {name}")
    elif not step or step.owner == "agent":
        why = "It fails as it would land, with the specs merged and the contract archived. Fix that, and prove it."
        step = Step("agent", why, f"cl prove {name}")
    message = f"The tree that {name} would land is not proven. Nothing has moved."
    return Error("candidate-fails", message, f"Run `{step.command}`."), proven.status._replace(next=step)
