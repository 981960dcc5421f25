"""What enters the key of a check that reads more than one tree: the diff, the contract, or the base.

Such a check reads the change by itself, not the batch that lands, so its receipt and its waiver outlive other landings.
"""

from changeloop.contract import kinds, patterns
from changeloop.contract.record import as_data
from changeloop.errors import listing
from changeloop.proof.job import About, Job
from changeloop.proof.keys import Key, key_of
from changeloop.proof.subject import Subject, diff_between
from changeloop.store import records
from changeloop.store.project import Project

_Bond = tuple[object, str]  # what enters the key, and why no run can count


def bound(project: Project, subject: Subject, job: Job) -> Job:
    if job.check.new_only:
        base = key_of(project, job.config, job.name, subject.base.tree, subject.tools_in)
        return job._replace(key=_extended(job.key, "base", (base.digest, "")))
    if not kinds.reads_change(job.check):
        return job
    about = _about(subject)
    return job._replace(key=_extended(job.key, "change", _bond(project, subject, job, about)), about=about)


def _extended(key: Key, part: str, bond: _Bond) -> Key:
    parts = key.parts | {part: records.digest(bond[0])}
    return Key(records.digest(parts), parts, "; ".join(filter(None, (key.fault, bond[1]))))


def _about(subject: Subject) -> About:
    own, contract = subject.own, subject.contract
    base, tree = (own.base, own.tree) if own else (subject.base.tree, subject.tree)
    folder = kinds.contract_folder(subject.change) if own else ""
    claims, retires = ([dict(as_data(row)) for row in rows] for rows in (contract.claims, contract.declared.retires))
    return About(base, tree, folder, contract.why, claims, retires, subject.risk)


def _bond(project: Project, subject: Subject, job: Job, about: About) -> _Bond:
    identity = subject.own.identity if subject.own else records.digest(subject.diff)
    match job.check.uses:
        case "secrets" | "review":
            return identity, ""
        case "policy":
            rules, fault = _rules(project, subject, job.check.options["files"])
            return (identity, about.risk, rules), fault
        case "untested-hunks":
            return _driven(project, subject, kinds.driven_check(job.check), about)
    version, fault = _plugin_version(str(job.check.uses))
    return (identity, about.risk, version), fault


def _rules(project: Project, subject: Subject, globs: list[str]) -> _Bond:
    (old, idle_before), (new, idle) = (
        patterns.digest_matches(project, tree, globs) for tree in (subject.base.tree, subject.tree)
    )
    unmatched = [glob for glob in idle if glob in idle_before]
    return (old, new), f"`{listing(unmatched)}` matches no policy file" if unmatched else ""


def _driven(project: Project, subject: Subject, name: str, about: About) -> _Bond:
    driven = subject.config.checks.get(name)
    if not driven or driven.uses or driven.new_only:
        return None, f"`with.check` must name a check that runs tests, and `{name}` is none"
    key = key_of(project, subject.config, name, about.tree, subject.tools_in)
    diff = diff_between(project, about.base, about.tree)
    code = {path: sides for path, sides in diff.items() if not path.startswith("openspec/")}
    return (key.digest, code, subject.config.tests), key.fault


def _plugin_version(name: str) -> _Bond:
    from importlib.metadata import entry_points

    for entry in entry_points(group=kinds.CHECK_ENTRY_POINTS, name=name):
        return (entry.value, entry.dist and entry.dist.version), ""
    return None, f"the package that provides `{name}` is not installed beside cl"
