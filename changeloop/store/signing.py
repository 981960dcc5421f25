"""In-toto statements in DSSE envelopes, signed with the user's SSH key and checked against an allowed-signers file."""

import base64
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.errors import Refusal
from changeloop.git.process import Git
from changeloop.store import records
from changeloop.store.records import Json

_NAMESPACE = "changeloop"
_PAYLOAD_TYPE = "application/vnd.in-toto+json"
_STATEMENT = "https://in-toto.io/Statement/v1"


class Verified(NamedTuple):
    principals: list[str]
    public_key: str  # as the allowed-signers file spells it
    subject: str  # its digest
    predicate: Json


def statement(kind: str, name: str, digest: str, predicate: Json) -> Json:
    subject = [{"name": name, "digest": {"sha256": digest}}]
    return {"_type": _STATEMENT, "subject": subject, "predicateType": _predicate_type(kind), "predicate": predicate}


def sign(git: Git, statements: Sequence[Json]) -> list[Json]:
    """One call signs them all, so a passphrase is asked for once."""
    payloads = [records.canonical(each) for each in statements]
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        paths = [Path(folder, str(number)) for number in range(len(payloads))]
        for path, payload in zip(paths, payloads, strict=True):
            path.write_bytes(_to_be_signed(payload))
        key = _signing_key(git, Path(folder))
        if not paths:
            return []
        done = _keygen("sign", "-n", _NAMESPACE, "-f", key, *(path.name for path in paths), folder=folder)
        if done.returncode:
            message = f"ssh-keygen could not sign: {done.stderr.decode(errors='replace').strip()}"
            raise Refusal("signing-failed", message, "See that `git config user.signingkey` names your SSH key.")
        signatures = [path.with_suffix(".sig").read_bytes() for path in paths]
    return [
        {"payloadType": _PAYLOAD_TYPE, "payload": _encoded(payload), "signatures": [{"sig": _encoded(signature)}]}
        for payload, signature in zip(payloads, signatures, strict=True)
    ]


def verify(envelope: object, kind: str, signers: str) -> Verified | None:
    """What a listed key has signed. Anything else, however malformed, is None."""
    malformed = suppress(KeyError, IndexError, TypeError, ValueError, RecursionError)
    with malformed, tempfile.TemporaryDirectory(prefix="cl-") as folder:
        if not isinstance(envelope, dict) or envelope["payloadType"] != _PAYLOAD_TYPE:
            return None
        payload, signature = base64.b64decode(envelope["payload"]), base64.b64decode(envelope["signatures"][0]["sig"])
        Path(folder, "signers").write_text(signers)
        Path(folder, "signature").write_bytes(signature)
        files = ("-f", "signers", "-s", "signature")
        principals = _keygen("find-principals", *files, folder=folder).stdout.decode().split()
        signed = _to_be_signed(payload)
        if _keygen("verify", "-n", _NAMESPACE, *files, "-I", principals[0], folder=folder, stdin=signed).returncode:
            return None
        said = json.loads(payload)
        if (said["_type"], said["predicateType"]) == (_STATEMENT, _predicate_type(kind)):
            digest = said["subject"][0]["digest"]["sha256"]
            return Verified(principals, _public_key(signature), digest, dict(said["predicate"]))
    return None


def _signing_key(git: Git, folder: Path) -> str:
    is_ssh = git.setting("gpg.format") == "ssh"
    key = git.setting("changeloop.signingKey") or git.setting("user.signingKey")
    literal = key.removeprefix("key::")
    if is_ssh and literal.startswith(("ssh-", "ecdsa-", "sk-")):  # a public key, whose private half is in an SSH agent
        (folder / "key.pub").write_text(literal)
        return "key.pub"
    path = git.directory / os.path.expanduser(key)
    if not key or not path.is_file():
        fix = "Name it with `{command}`, or as git's own `user.signingKey`."
        command = "git config changeloop.signingKey ~/.ssh/id_ed25519"
        raise Refusal("no-signing-key", "There is no SSH key to sign with.", fix, command=command)
    return str(path)


def _keygen(action: str, *args: str, folder: str, stdin: bytes | None = None) -> "subprocess.CompletedProcess[bytes]":
    try:
        command = ["ssh-keygen", "-Y", action, *args]
        return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise Refusal("ssh-keygen-missing", "Signatures need ssh-keygen.", "Install OpenSSH 8.2 or later.") from error


def _to_be_signed(payload: bytes) -> bytes:
    return b"DSSEv1 %d %s %d %s" % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE.encode(), len(payload), payload)


def _public_key(signature: bytes) -> str:
    """In the SSHSIG format it follows a preamble of ten bytes, behind its length."""
    raw = base64.b64decode(b"".join(line for line in signature.splitlines() if not line.startswith(b"-----")))
    return _encoded(raw[14 : 14 + int.from_bytes(raw[10:14])])


def _predicate_type(kind: str) -> str:
    return f"urn:changeloop:{kind}:v{records.FORMAT}"


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()
