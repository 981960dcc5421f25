"""What enters the key of a check that reads more than one tree: the diff, the contract, or the base.

Such a check reads the change by itself, not the batch that lands, so its receipt and its waiver outlive other landings.
"""

from pathlib import Path

from changeloop import __version__
from changeloop.contract import kinds, needs, patterns, plugins
from changeloop.errors import listing
from changeloop.git import trees
from changeloop.proof import claim_files
from changeloop.proof.job import About, Job, fit_a_command
from changeloop.proof.keys import Key, key_of
from changeloop.proof.subject import Subject, diff_between
from changeloop.store import records
from changeloop.store.codec import to_json
from changeloop.store.project import Project

_Bond = tuple[object, str]  # what enters the key, and why no run can count


def bound(project: Project, subject: Subject, job: Job) -> Job:
    key = job.key
    if kinds.takes_changed_files(job.check):
        changed = _changed_files(project, subject, job)
        return job._replace(key=key.with_parts(key.parts._replace(change=records.digest(changed))), changed=changed)
    if job.check.new_only:
        base = key_of(project, job.config, job.name, subject.base.tree, job.parent)
        key = key._replace(whole_tree=key.whole_tree + base.whole_tree)
        return job._replace(key=key.with_parts(key.parts._replace(base=base.digest)))
    if not kinds.reads_change(job.check):
        return job
    about = _about(subject)
    if job.check.uses == "mutants":
        about = about._replace(test_files=_claimed_files(project, subject, kinds.driven_check(job.check), about))
    if job.check.uses in kinds.DRIVES_ANOTHER:
        return job._replace(key=_driving(project, subject, job, about), about=about)
    facts, fault = _bond(project, subject, job, about)
    return job._replace(key=key.with_parts(key.parts._replace(change=records.digest(facts)), fault), about=about)


def _changed_files(project: Project, subject: Subject, job: Job) -> list[str]:
    """Of those that the check sees. It lands in one batch with others, so theirs count too."""
    part = needs.of_check(project, job.config, job.check, job.tree).part
    paths = [path for path, (_, new) in subject.diff.items() if new and new.mode != trees.SUBMODULE_MODE]
    return project.cache.remember(("among", part, paths), lambda: part.among(paths))


def _about(subject: Subject) -> About:
    own, contract = subject.own, subject.contract
    base, tree = (own.base, own.tree) if own else (subject.base.tree, subject.tree)
    folder = kinds.contract_folder(subject.change) if own else ""
    claims, retires = to_json(contract.claims), to_json(contract.declared.retires)
    return About(base, tree, folder, contract.why, claims, retires, subject.risk)


def _bond(project: Project, subject: Subject, job: Job, about: About) -> _Bond:
    identity = subject.own.identity if subject.own else records.digest(subject.diff)
    version, fault = _version_of(str(job.check.uses))
    match job.check.uses:
        case "review":  # a refusal must outlive an upgrade
            return identity, ""
        case "secrets":
            return (identity, version), ""
        case "policy":
            rules, fault = _rules(project, subject, job.check.options["files"])
            return (identity, about.risk, version, rules), fault
    return (identity, about.risk, version), fault


def _rules(project: Project, subject: Subject, globs: list[str]) -> _Bond:
    old, idle_before = patterns.digest_matches(project, subject.base.tree, globs)
    new, idle = patterns.digest_matches(project, subject.tree, globs)
    unmatched = [glob for glob in idle if glob in idle_before]
    return (old, new), f"`{listing(unmatched)}` matches no policy file" if unmatched else ""


def _claimed_files(project: Project, subject: Subject, check: str, about: About) -> list[str]:
    """None if the whole suite must run."""
    driven = subject.config.checks.get(check)
    claims = [claim for claim in subject.contract.claims if claim.check == check]
    if not driven or not driven.run_tests or not all(claim.tests for claim in claims):
        return []
    diff = diff_between(project, about.base, about.tree)
    own = subject._replace(tree=about.tree, base=subject.base._replace(tree=about.base), diff=diff)
    files = claim_files.files_with(project, own, check, [selector for claim in claims for selector in claim.tests])
    return files if fit_a_command(files) else []


def _driving(project: Project, subject: Subject, job: Job, about: About) -> Key:
    """The key of a check that runs another on parts of the change."""
    name = kinds.driven_check(job.check)
    driven = subject.config.checks.get(name)
    if not driven or driven.uses or driven.new_only:
        fault = f"`with.check` must name a check that runs tests, and `{name}` is none"
        return job.key.with_parts(job.key.parts, fault)
    other = key_of(project, subject.config, name, about.tree, job.parent)
    diff = diff_between(project, about.base, about.tree)
    code = {path: sides for path, sides in diff.items() if not path.startswith("openspec/")}
    parts = job.key.parts._replace(change=records.digest(other.digest, code, subject.config.tests, *about.test_files))
    return job.key.with_parts(parts, other.fault)._replace(programs=other.programs, whole_tree=other.whole_tree)


def _version_of(name: str) -> _Bond:
    """Of the code behind `uses:`, so that a pass does not outlive it."""
    if (built_in := Path(__file__).with_name("builtin") / f"{name.replace('-', '_')}.py").is_file() and "_" not in name:
        return (__version__, records.digest(built_in.read_text("utf-8"))), ""
    if entry := plugins.find(plugins.CHECKS, name):
        return (entry.value, entry.dist and entry.dist.version), ""
    return None, f"the package that provides `{name}` is not installed beside cl"
