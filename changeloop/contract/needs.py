"""What a check and the setup need of a tree and of the machine, remembered for each tree."""

from changeloop.contract import analysis
from changeloop.contract.parts import CheckNeeds, NoGraph, SetupNeeds
from changeloop.contract.schema import Check, Config
from changeloop.store.project import Project


def of_check(project: Project, config: Config, check: Check, tree: str) -> CheckNeeds:
    question = ("needs", tree, check, config.tests)
    try:
        return project.cache.remember(question, lambda: analysis.of_check(project, config, check, tree))
    except NoGraph:
        return of_check(project, config, check._replace(package=None, inputs=["**"]), tree)


def of_setup(project: Project, config: Config, tree: str) -> SetupNeeds:
    if not config.setup.run:
        return SetupNeeds()
    question = ("setup needs", tree, config.setup, any(check.package for check in config.checks.values()))
    return project.cache.remember(question, lambda: analysis.of_setup(project, config, tree))
