"""The one place that defers imports.

Start-up is most of the time of `hook`, `status` and a cached `prove`. Every module imports at its top, apart from the
optional extras, and the entry point first puts a stand-in in the place of each module below. The real one loads when
one of its names is first used, so import such a module whole: `from changeloop.contract import analysis`.
"""

import sys
from _thread import allocate_lock
from importlib import import_module
from types import ModuleType

_LIBRARIES = """
    difflib filelock git glob html ipaddress pathspec psutil pydoc shutil subprocess tempfile tomlkit traceback yaml
"""
# What `status` and `prove` need only when something has changed, or must run.
_FOR_A_PROOF = """
    change.advice change.anchors change.borrowing change.candidate change.checkouts change.closing change.notify
    change.proof_file change.signatures change.spec_edits change.substance cli.app cli.live_progress cli.watch
    contract.analysis contract.links contract.manifests contract.plugins contract.reading contract.spec_files
    contract.validation git.conversion git.transfer openspec.merge openspec.outline proof.comparisons.bodies
    proof.comparisons.claims_on_base proof.comparisons.edits proof.comparisons.old_tests proof.comparisons.renames
    proof.comparisons.side_effects proof.job_pool proof.reports.names proof.runner proof.service proof.tools
    sandbox.checkout sandbox.setup_products sandbox.shell sandbox.stages store.signing teams.cluster
"""
# What reads the text of a change, whose answers are remembered.
_FOR_A_NEW_SNAPSHOT = """
    contract.dependencies proof.comparisons.new_names proof.comparisons.rows proof.rigging.inspection
"""
# What the hook needs only for some commands and events.
_FOR_THE_HOOK = """
    agents.authors agents.briefing agents.server change.decisions change.locating change.registry contract.config
    contract.patterns git.index git.ref_locks git.refs guard.code.awk guard.code.python guard.code.scripts
    guard.credentials guard.programs.archives guard.programs.dispatch guard.programs.files guard.programs.finding
    guard.programs.git guard.programs.interpreters guard.programs.machine guard.programs.network guard.programs.outward
    guard.programs.own guard.programs.readers guard.programs.tools guard.programs.wrappers guard.scope guard.shell
    sandbox.copies sandbox.environment sandbox.secrets store.redaction
"""

_replacing = allocate_lock()


class _StandIn(ModuleType):
    def __getattr__(self, attribute: str) -> object:
        if attribute == "__file__":  # `inspect` asks every module
            raise AttributeError(attribute)
        with _replacing:
            if sys.modules.get(self.__name__) is self:
                del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), attribute)


def defer() -> None:
    own = (f"changeloop.{name}" for name in (_FOR_A_PROOF + _FOR_A_NEW_SNAPSHOT + _FOR_THE_HOOK).split())
    for name in (*_LIBRARIES.split(), *own):
        sys.modules.setdefault(name, _StandIn(name))
