"""A contract out of a tree. Reading one is slow, so the answer is remembered."""

from changeloop.contract import kinds, reading
from changeloop.contract.contract import Contract
from changeloop.git import trees
from changeloop.store.project import Project


def contract_in(project: Project, change_id: str, tree: str, base_tree: str) -> Contract:
    def by_folder() -> Contract:
        folder = kinds.contract_folder(change_id)
        own = trees.ids_at(project.git, tree, [folder]).get(folder)
        return project.cache.remember(
            ("contract", change_id, own, base_tree),
            lambda: reading.read_contract(project.git, change_id, tree, base_tree)._replace(tree=own),
        )

    return project.cache.remember(("contract in", change_id, tree, base_tree), by_folder)
