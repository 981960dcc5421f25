"""Acceptance at the level `signed`: a statement, by a listed key, about exactly this work and these waivers."""

from collections.abc import Iterable

from changeloop.change.position import Position
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.store.project import Project
from changeloop.store.records import Json


def sign_acceptance(project: Project, position: Position, waived: Iterable[tuple[str, str]]) -> Json:
    from changeloop.store import signing

    waived = sorted(waived)
    predicate = {
        "change": position.change.id,
        "target": position.change.target,
        "waivers": waived,
        "authors": _authors(position),
    }
    [envelope] = signing.sign(
        project.git, [signing.statement("acceptance", position.change.id, position.identity, predicate)]
    )
    if fault := fault_of(project, position, envelope, waived):
        fix = f"A person who is listed in {position.policy.signing.signers} on the target must accept it."
        raise Refusal("signature-refused", f"Your signature would not count: {fault}.", fix)
    return envelope


def fault_of(
    project: Project,
    position: Position,
    envelope: object,
    waived: Iterable[tuple[str, str]],
    authors: Iterable[str] = (),
) -> str:
    """Why a signed acceptance does not count. It is empty if it does."""
    policy = position.policy.signing

    def verify() -> object:
        from changeloop.store import signing

        return signing.verify(envelope, "acceptance", policy.trusted)

    verified = project.remember(("signature", envelope, policy.trusted), verify)
    if not isinstance(verified, list | tuple):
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
    """Those of its commits, and whoever works here if it holds more than is committed."""
    authors: set[str] = set()
    for strand in position.strands:
        git = strand.member.project.git
        authors.update(address for _, address in refs.authors(git, strand.base.id, strand.head.id))
        if strand.tree != strand.head.tree:
            authors.add(refs.identity(git).rpartition("<")[2].rstrip(">"))
    return sorted(authors)
