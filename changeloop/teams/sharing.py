"""Receipts shared over a git remote, as signed statements under one ref. Only those of listed keys are taken in."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from changeloop.contract.config import receipts_folder
from changeloop.contract.schema import Config
from changeloop.errors import Refusal
from changeloop.git import refs, trees
from changeloop.git.process import GitError
from changeloop.proof.job import Job
from changeloop.proof.receipts import Receipt, Receipts, receipt_from
from changeloop.proof.scheduler import Scheduler
from changeloop.store import records, signing
from changeloop.store.project import Project
from changeloop.teams import remote as remotes

REF = "refs/changeloop/receipts"

_MAX_ATTEMPTS = 20
_SIGNED_AT_ONCE = 2000


class Pushed(NamedTuple):
    remote: str
    pushed: int


class Pulled(NamedTuple):
    remote: str
    pulled: int
    untrusted: int


def push(project: Project, config: Config, to: str | None) -> Pushed:
    """If another push gets there first, this one tries again on top of it."""
    git, store = project.git, Receipts(receipts_folder(project, config))
    to = remotes.choose(git, to)
    own = {_path(receipt): receipt for receipt in store.every() if not receipt.signer and receipt.status != "error"}
    signed: dict[str, trees.Entry] = {}
    for _ in range(_MAX_ATTEMPTS):
        tip, there = _fetch(project, to)
        new = [path for path in own if f"{path}.json" not in there]
        if not new:
            return Pushed(to, 0)
        signed |= _signed(project, store, [own[path] for path in new if f"{path}.json" not in signed])
        added = {path: signed[path] for path in signed if path not in there}
        tree = trees.edited(git, tip or trees.make(git, {}), added)
        commit = refs.working_commit(git, tree, [tip] if tip else [], "Add receipts")
        try:
            remotes.push(git, to, commit, REF, only_from=tip)
        except GitError:
            if remotes.tip(git, to, REF) == tip:
                raise
        else:
            return Pushed(to, len(new))
    raise Refusal("remote-busy", f"The receipts on {to} keep moving.", "Run this again.")


def pull(project: Project, config: Config, source: str | None) -> Pulled:
    source = remotes.choose(project.git, source)
    _, there = _fetch(project, source)
    taken, refused = _import(project, config, there, [path for path in there if path.endswith(".json")])
    if refused:
        project.progress.tell(f"{refused} are not signed by a key in {config.signing.signers}, and will not be used.")
    return Pulled(source, taken, refused)


class SharedScheduler(Scheduler):
    """Takes in the shared receipts of just the keys that it is asked about."""

    def __init__(
        self, project: Project, trusting: Config | None, remote: str | None, *, fetch: bool, jobs: int | None
    ) -> None:
        super().__init__(project, jobs=jobs)
        self._trusting = trusting
        self._there: dict[str, trees.Entry] = {}
        if fetch and trusting and trusting.signing.trusted:
            try:
                _, self._there = _fetch(project, remotes.choose(project.git, remote))
            except Refusal as refusal:
                project.progress.tell(f"No shared receipts could be fetched, so everything is run. {refusal.message}")

    def history(self, job: Job) -> list[Receipt]:
        if self._trusting and job.key.digest not in self.consulted:
            folder = _folder(job.key.digest)
            paths = [path for path in self._there if path.startswith(folder) and path.endswith(".json")]
            _import(self.project, self._trusting, self._there, paths)
        return super().history(job)


def _fetch(project: Project, source: str) -> tuple[str | None, dict[str, trees.Entry]]:
    if not remotes.tip(project.git, source, REF):
        return None, {}
    local = f"refs/changeloop/shared/{records.digest(source)[:12]}"
    with project.locks.hold("sharing", "Waiting for another exchange of receipts."):
        remotes.fetch(project.git, source, REF, local)
        tip = project.git.run("rev-parse", local)
    return tip, trees.listing(project.git, tip)


def _signed(project: Project, store: Receipts, receipts: list[Receipt]) -> dict[str, trees.Entry]:
    contents = {}
    for start in range(0, len(receipts), _SIGNED_AT_ONCE):
        statements = {}
        for receipt in receipts[start : start + _SIGNED_AT_ONCE]:
            log = store.log_of(receipt).read_bytes() if store.log_of(receipt).exists() else b""
            contents[f"{_path(receipt)}.log"] = log
            predicate = receipt._replace(artifacts=[])._asdict() | {"log": hashlib.sha256(log).hexdigest()}
            statements[f"{_path(receipt)}.json"] = signing.statement("receipt", receipt.check, receipt.key, predicate)
        envelopes = signing.sign(project.git, list(statements.values()))
        contents |= zip(statements, map(records.canonical, envelopes), strict=True)
    return {path: trees.store(project.git, content) for path, content in contents.items()}


def _import(
    project: Project, config: Config, there: Mapping[str, trees.Entry], paths: Iterable[str]
) -> tuple[int, int]:
    """Returns the number of receipts imported, and the number refused as untrusted."""
    store = Receipts(receipts_folder(project, config))
    taken = refused = 0
    for path in paths:
        if (store.folder / path.partition("/")[2]).exists():
            continue
        log_path = f"{path.removesuffix('.json')}.log"
        contents = trees.read(project.git, {name: there[name] for name in (path, log_path) if name in there})
        log = contents.get(log_path, b"")
        receipt = _verified(contents.get(path, b""), log, config.signing.trusted)
        if receipt and f"{_path(receipt)}.json" == path and receipt.id.isalnum() and receipt.key.isalnum():
            store.add(receipt, log)
            taken += 1
        else:
            refused += 1
    return taken, refused


def _verified(envelope: bytes, log: bytes, signers: str) -> Receipt | None:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        signed = signing.verify(json.loads(envelope), "receipt", signers)
        if not signed or signed.subject != signed.predicate["key"]:
            return None
        if signed.predicate["log"] == hashlib.sha256(log).hexdigest():
            return receipt_from(signed.predicate | {"signer": signed.public_key, "artifacts": []})
    return None


def _folder(key: str) -> str:
    return f"{key[:2]}/{key[:32]}/"


def _path(receipt: Receipt) -> str:
    return f"{_folder(receipt.key)}{receipt.id}"
