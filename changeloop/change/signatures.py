"""Acceptance at the level `signed`: a statement, by a listed key, about exactly this work and these waivers."""

from collections.abc import Iterable

from changeloop.change.position import Position
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.store import signing
from changeloop.store.project import Project
from changeloop.store.records import Json

Waived = Iterable[tuple[str, str]]  # the kind and the name of each waived thing


def sign_acceptance(project: Project, position: Position, waived: Waived) -> Json:
    change, waived = position.change, sorted(waived)
    predicate = {"change": change.id, "target": change.target, "waivers": waived, "authors": _authors(position)}
    statement = signing.statement("acceptance", change.id, position.identity, predicate)
    [envelope] = signing.sign(project.git, [statement])
    if fault := fault_of(project, position, envelope, waived):
        fix = f"A person who is listed in {position.policy.signing.signers} on the target must accept it."
        raise Refusal("signature-refused", f"Your signature would not count: {fault}.", fix)
    return envelope


def fault_of(
    project: Project, position: Position, envelope: object, waived: Waived, authors: Iterable[str] = ()
) -> str:
    """Why a signed acceptance does not count. It is empty if it does."""
    policy = position.policy.signing
    question = ("signature", envelope, policy.trusted)
    verified = project.cache.remember(question, lambda: signing.verify(envelope, "acceptance", policy.trusted))
    if not verified:
        return f"it is not signed by a key in {policy.signers}"
    principals, _, subject, said = verified
    if (subject, said.get("change")) != (position.identity, position.change.id):
        return "it was given for other work"
    if any(list(waiver) not in said.get("waivers", ()) for waiver in waived):
        return "a waiver was added after it"
    writers = {str(author).lower() for author in (*said.get("authors", ()), *authors)}
    if policy.separate_acceptor and writers.intersection(principal.lower() for principal in principals):
        return f"{principals[0]} is an author of the change, and `separate_acceptor` is set"
    return ""


def _authors(position: Position) -> list[str]:
    """The authors of the change's commits, and the local user if the sandbox has uncommitted work."""
    authors: set[str] = set()
    for repo in position.repos:
        git = repo.member.project.git
        authors.update(address for _, address in refs.authors(git, repo.base.id, repo.head.id))
        if repo.tree != repo.head.tree:
            authors.add(refs.identity(git).rpartition("<")[2].rstrip(">"))
    return sorted(authors)
