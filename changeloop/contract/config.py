"""Loading changeloop.yaml from a tree, and the folders and secrets that it names."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.contract.kinds import CONFIG_FILE
from changeloop.contract.record import as_model
from changeloop.errors import Invalid
from changeloop.git import trees
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.redaction import Redactor

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def config_in(project: Project, tree: str) -> "Config | None":
    def read() -> Json | None:
        content = trees.read_file(project.git, tree, CONFIG_FILE)
        if content is None:
            return None
        valid = project.remember(("config", content.hex()), lambda: _validate(content))
        signers = trees.read_file(project.git, tree, valid["signing"]["signers"]) or b""
        trusted = "".join(f"{line}\n" for line in signers.decode("utf-8-sig", errors="replace").splitlines())
        return valid | {"signing": valid["signing"] | {"trusted": trusted}}

    config: Config | None = as_model(project.remember(("config in", tree), read))
    return config


def config_of_target(project: Project, target: str, tree: str) -> "Config":
    try:
        config = config_in(project, tree)
    except Invalid as error:
        error.fix += f" Policy is read from the target, so commit the correction on {target}."
        raise
    if config:
        return config
    if (project.home / CONFIG_FILE).exists():
        fix = f"Policy is read from the target. Commit the file on {target}: `cl init --commit` does that."
        raise Invalid("config-uncommitted", f"{CONFIG_FILE} is not committed on {target}.", fix)
    raise Invalid("no-config", f"There is no {CONFIG_FILE} on {target}.", "Run `cl init --commit`.")


def sandboxes_folder(project: Project, config: "Config") -> Path:
    return _folder(project, config.sandboxes or f"../{project.home.name}.sandboxes")


def receipts_folder(project: Project, config: "Config") -> Path:
    return _folder(project, config.receipts)


def redactor_for(config: "Config") -> Redactor:
    return Redactor(config.redact, (name for check in config.checks.values() for name in check.env))


def _folder(project: Project, setting: str) -> Path:
    return (project.home / os.path.expanduser(setting)).resolve()


def _validate(content: bytes) -> Json:
    from changeloop.contract.validation import read_config

    return read_config(content)
