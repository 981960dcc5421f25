"""Setting a change's sandbox up."""

from changeloop.contract import kinds, needs, patterns
from changeloop.contract.schema import Config
from changeloop.errors import Refusal
from changeloop.git import trees
from changeloop.sandbox import copies, environment, setup_command, setup_products, stages, withheld
from changeloop.sandbox.output import Output
from changeloop.sandbox.secrets import redactor_for
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import files, records, work
from changeloop.store.project import Project


def inputs_of(config: Config) -> list[str]:
    """The files after whose edit a worktree that someone works in is worth setting up again."""
    if not config.setup.run:
        return []
    return [*kinds.DEPENDENCY_MANIFESTS, *(config.setup.inputs or ())]


def is_due(project: Project, sandbox: Sandbox, config: Config, tree: str) -> bool:
    if sandbox.borrowed or (not config.setup.run and not copies.digests(project, config)):
        return False
    return work.recall(project, sandbox.change, "setup").get("key") != _sandbox_key(project, config, tree)


def prepare(project: Project, sandbox: Sandbox, config: Config, tree: str) -> None:
    """Set a sandbox up, and note what that made, since cl may later delete only what it put there."""
    log, output, failure = work.folder(project, sandbox.change) / "setup.log", Output(), ""
    with project.locks.hold(f"setup-{sandbox.change}"):
        last = copied_into(project, sandbox)
        sources = copies.digests(project, config)
        fresh = [path for path in sources if copies.is_unedited(sandbox.path / path, last.get(path))]
        copied = last | {path: sources[path] for path in copies.bring(project, config, fresh, sandbox.path)}
        withheld.add_contents(project, sandbox.change, copies.contents(sandbox.path, copied), trees.hash_name(tree))
        if config.setup.run:
            project.progress.note("Setting the sandbox up.")
            with setup_products.recording(project, sandbox):
                failure = _run(project, sandbox, config, tree, output)
            files.write_atomically(log, redactor_for(project, config, sandbox=sandbox.path)(output.text()).encode())
        key = None if failure else _sandbox_key(project, config, tree)
        work.note(project, sandbox.change, "setup", {"key": key, "copied": copied})
    if failure:
        script = kinds.command_text(config.setup.run or "")
        advice = environment.advice(environment.of_setup(config), sandbox.git, script + output.text(), "`setup`")
        raise Refusal(
            "setup-failed",
            f"In the sandbox {sandbox.path}, {failure}. The sandbox is kept.\n{files.tail_of(log)}\n{advice}".strip(),
            f"Fix the cause; the whole log is {log}. `cl prove {sandbox.change}` then runs the setup again.",
        )


def copied_into(project: Project, sandbox: Sandbox) -> dict[str, str]:
    """The files that cl has copied into a sandbox, with their digests."""
    return dict(work.recall(project, sandbox.change, "setup").get("copied", {}))


def _run(project: Project, sandbox: Sandbox, config: Config, tree: str, log: Output) -> str:
    """Only a new sandbox gets a copy of the install: later, someone's work may be in its place."""
    command = config.setup.run
    if not work.recall(project, sandbox.change, "setup"):
        try:
            if stages.copy_install(project, config, tree, sandbox.git.run("rev-parse", "HEAD"), sandbox.path, log):
                command = needs.of_setup(project, config, tree).build
        except stages.SetupFailed as failure:
            return failure.cause
    return setup_command.run(config, command, sandbox.path, log) if command else ""


def _sandbox_key(project: Project, config: Config, tree: str) -> str:
    """No proof rests on the sandbox's own setup, so an edit to the code does not run it again."""
    return records.digest(
        setup_command.settings_digest(config),
        copies.digests(project, config),
        needs.of_setup(project, config, tree).install_digest,
        patterns.digest_matches(project, tree, inputs_of(config))[0],
    )
