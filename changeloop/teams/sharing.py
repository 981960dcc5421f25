"""Receipts shared over a git remote, as signed statements under one ref. Only those of listed keys are taken in."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from changeloop.contract.config import receipts_folder
from changeloop.errors import Refusal
from changeloop.git import refs, trees
from changeloop.git.process import GitError
from changeloop.proof.bench import Bench, Job
from changeloop.proof.receipts import Receipt, Receipts, receipt_from
from changeloop.store import records, signing
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.teams import remote as remotes

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

REF = "refs/changeloop/receipts"

_MOST_RACES = 20
_SIGNED_AT_ONCE = 2000


def push(project: Project, config: "Config", to: str | None) -> Json:
    """A race with another push is lost cleanly, and run again on top of theirs."""
    git, store = project.git, Receipts(receipts_folder(project, config))
    to = remotes.choose(git, to)
    own = {_path(receipt): receipt for receipt in store.every() if not receipt.signer and receipt.status != "error"}
    signed: dict[str, trees.Entry] = {}
    for _ in range(_MOST_RACES):
        tip, there = _fetch(project, to)
        new = [path for path in own if f"{path}.json" not in there]
        if not new:
            return {"remote": to, "pushed": 0}
        signed |= _signed(project, store, [own[path] for path in new if f"{path}.json" not in signed])
        tree = trees.edited(
            git, tip or trees.make(git, {}), {path: signed[path] for path in signed if path not in there}
        )
        try:
            remotes.push(
                git, to, refs.working_commit(git, tree, [tip] if tip else [], "Add receipts"), REF, only_from=tip
            )
        except GitError:
            if remotes.tip(git, to, REF) == tip:
                raise
        else:
            return {"remote": to, "pushed": len(new)}
    raise Refusal("remote-busy", f"The receipts on {to} keep moving.", "Run this again.")


def pull(project: Project, config: "Config", source: str | None) -> Json:
    source = remotes.choose(project.git, source)
    _, there = _fetch(project, source)
    taken, refused = _take_in(project, config, there, [path for path in there if path.endswith(".json")])
    if refused:
        project.tell(f"{refused} are not signed by a key in {config.signing.signers}, and will not be used.")
    return {"remote": source, "pulled": taken, "untrusted": refused}


class SharedBench(Bench):
    """Takes in the shared receipts of just the keys that it is asked about."""

    def __init__(
        self, project: Project, trusting: "Config | None", remote: str | None, *, fetch: bool, jobs: int | None
    ) -> None:
        super().__init__(project, jobs=jobs)
        self._trusting = trusting
        self._there: dict[str, trees.Entry] = {}
        if fetch and trusting and trusting.signing.trusted:
            try:
                _, self._there = _fetch(project, remotes.choose(project.git, remote))
            except Refusal as refusal:
                project.tell(f"No shared receipts could be fetched, so everything is run. {refusal.message}")

    def history(self, job: Job) -> list[Receipt]:
        if self._trusting and job.key.digest not in self.consulted:
            folder = _folder(job.key.digest)
            paths = [path for path in self._there if path.startswith(folder) and path.endswith(".json")]
            _take_in(self.project, self._trusting, self._there, paths)
        return super().history(job)


def _fetch(project: Project, source: str) -> tuple[str | None, dict[str, trees.Entry]]:
    if not remotes.tip(project.git, source, REF):
        return None, {}
    local = f"refs/changeloop/shared/{records.digest(source)[:12]}"
    with project.lock("sharing", "another exchange of receipts"):
        remotes.fetch(project.git, source, REF, local)
        tip = project.git.run("rev-parse", local)
    return tip, trees.listing(project.git, tip)


def _signed(project: Project, store: Receipts, receipts: list[Receipt]) -> dict[str, trees.Entry]:
    contents = {}
    for start in range(0, len(receipts), _SIGNED_AT_ONCE):
        statements = {}
        for receipt in receipts[start : start + _SIGNED_AT_ONCE]:
            log = contents[f"{_path(receipt)}.log"] = (
                store.log_of(receipt).read_bytes() if store.log_of(receipt).exists() else b""
            )
            predicate = receipt._replace(artifacts=[])._asdict() | {"log": hashlib.sha256(log).hexdigest()}
            statements[f"{_path(receipt)}.json"] = signing.statement("receipt", receipt.check, receipt.key, predicate)
        contents |= zip(
            statements, map(records.canonical, signing.sign(project.git, list(statements.values()))), strict=True
        )
    return {path: trees.store(project.git, content) for path, content in contents.items()}


def _take_in(
    project: Project, config: "Config", there: Mapping[str, trees.Entry], paths: Iterable[str]
) -> tuple[int, int]:
    """How many were new and trusted, and how many were not to be trusted."""
    store = Receipts(receipts_folder(project, config))
    taken = refused = 0
    for path in paths:
        if (store.folder / path.partition("/")[2]).exists():
            continue
        log_path = f"{path.removesuffix('.json')}.log"
        contents = trees.read(project.git, {name: there[name] for name in (path, log_path) if name in there})
        log = contents.get(log_path, b"")
        receipt = _believed(contents.get(path, b""), log, config.signing.trusted)
        if receipt and f"{_path(receipt)}.json" == path and receipt.id.isalnum() and receipt.key.isalnum():
            store.add(receipt, log)
            taken += 1
        else:
            refused += 1
    return taken, refused


def _believed(envelope: bytes, log: bytes, signers: str) -> Receipt | None:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        said = signing.verify(json.loads(envelope), "receipt", signers)
        if said and said.subject == said.predicate["key"] and said.predicate["log"] == hashlib.sha256(log).hexdigest():
            return receipt_from(said.predicate | {"signer": said.public_key, "artifacts": []})
    return None


def _folder(key: str) -> str:
    return f"{key[:2]}/{key[:32]}/"


def _path(receipt: Receipt) -> str:
    return f"{_folder(receipt.key)}{receipt.id}"
