"""Loading changeloop.yaml from a tree, and the folders and secrets that it names."""

import os
from pathlib import Path

from changeloop.contract import validation
from changeloop.contract.kinds import CONFIG_FILE
from changeloop.contract.schema import Config
from changeloop.errors import Invalid
from changeloop.git import trees
from changeloop.store.project import Project


def config_in(project: Project, tree: str) -> Config | None:
    def read() -> Config | None:
        content = trees.read_file(project.git, tree, CONFIG_FILE)
        if content is None:
            return None
        valid = project.cache.remember(("config", content.hex()), lambda: validation.read_config(content))
        signers = trees.read_file(project.git, tree, valid.signing.signers) or b""
        trusted = "".join(f"{line}\n" for line in signers.decode("utf-8-sig", errors="replace").splitlines())
        return valid._replace(signing=valid.signing._replace(trusted=trusted))

    return project.cache.remember(("config in", tree), read)


def config_of_target(project: Project, target: str, tree: str) -> Config:
    try:
        config = config_in(project, tree)
    except Invalid as error:
        error.fix += f" Policy is read from the target, so commit the correction on {target}."
        raise
    if config:
        return config._replace(read_from=target)
    command = "cl init --commit"
    if ((project.here or project.home) / CONFIG_FILE).exists():
        fix = f"Policy is read from the target. Commit the file on {target}: `{command}` does that."
        raise Invalid("config-uncommitted", f"{CONFIG_FILE} is not committed on {target}.", fix, command=command)
    raise Invalid("no-config", f"There is no {CONFIG_FILE} on {target}.", "Run `{command}`.", command=command)


def sandboxes_folder(project: Project, config: Config) -> Path:
    return _folder(project, config.sandboxes or _default_sandboxes(project.home))


def receipts_folder(project: Project, config: Config) -> Path:
    return _folder(project, config.receipts)


def _default_sandboxes(home: Path) -> str:
    """Beside the project's folder, or for a submodule, beside its outermost parent."""
    if home.name == ".bare":
        home = home.parent
    outermost = home
    for folder in home.parents:
        if _has_submodule(folder, outermost) and os.access(folder.parent, os.W_OK):
            outermost = folder
    name = "-".join(home.relative_to(outermost.parent).parts)
    return str(outermost.parent / f"{name}.sandboxes")


def _has_submodule(folder: Path, inner: Path) -> bool:
    if not os.path.isfile(folder / ".gitmodules"):
        return False
    settings = (line.partition("=") for line in os.fsdecode((folder / ".gitmodules").read_bytes()).splitlines())
    return any(key.strip() == "path" and folder / value.strip().strip('"') == inner for key, _, value in settings)


def _folder(project: Project, setting: str) -> Path:
    return (project.home / os.path.expanduser(setting)).resolve()
