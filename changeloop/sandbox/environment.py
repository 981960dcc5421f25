"""The variables that a run gets. All others are absent, so that none can earn a pass that outlives it."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from changeloop.contract.schema import Check, Config
from changeloop.errors import listing
from changeloop.git.process import Git
from changeloop.store import records

# They say where things are, and not what a run does. People's shells differ in them, so they are in no key.
_ORDINARY = """
    PATH HOME USER LOGNAME TMPDIR XDG_*_HOME XDG_RUNTIME_DIR LANG LANGUAGE LC_* LOCALE_ARCHIVE
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CA*
    SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM DOCKER_HOST DOCKER_CONFIG
    CARGO_HOME GOPATH GOCACHE GOMODCACHE GRADLE_USER_HOME PNPM_HOME COREPACK_HOME NVM_DIR PLAYWRIGHT_BROWSERS_PATH
    PIP_CONFIG_FILE PIP_*INDEX* PIP_FIND_LINKS PIP_CERT PIP_TRUSTED_HOST PIP_CACHE_DIR PIP_*TIMEOUT PIP_DISABLE_PIP_*
    UV_*INDEX UV_*INDEX_URL UV_FIND_LINKS UV_OFFLINE UV_NATIVE_TLS UV_CACHE_DIR UV_HTTP_TIMEOUT
    npm_config_registry npm_config_userconfig npm_config_cache npm_config_cafile npm_config_*offline
    NPM_CONFIG_REGISTRY NPM_CONFIG_USERCONFIG NPM_CONFIG_CACHE npm_config_update_notifier
    COREPACK_NPM_REGISTRY COREPACK_ENABLE_* COREPACK_INTEGRITY_KEYS
    CARGO_NET_* CARGO_HTTP_* GOPROXY GOPRIVATE GONOSUMDB GOSUMDB
""".split()  # noqa: SIM905
# They choose which program a name stands for, so a local receipt is bound to them as it is to the programs.
TOOLCHAIN = """
    JAVA_HOME GOROOT GOTOOLCHAIN RUSTUP_HOME RUSTUP_TOOLCHAIN PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION GEM_HOME
    GEM_PATH ASDF_DATA_DIR ASDF_*_VERSION MISE_DATA_DIR VOLTA_HOME UV_PYTHON UV_PYTHON_INSTALL_DIR DOTNET_ROOT
    ANDROID_HOME DEVELOPER_DIR SDKROOT LD_LIBRARY_PATH PKG_CONFIG_PATH
""".split()  # noqa: SIM905
_FIXED = {"CI": "1", "UV_LINK_MODE": "copy"}  # through a hard link, a check could edit uv's cache for later runs
_ALWAYS_KEYED = ("PYTHONPATH",)
_FOR_REVIEWERS = (
    *("ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_*", "CODEX_HOME", "CODEX_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "LLM_*"),
)
_THE_SHELLS_OWN = ("PWD", "OLDPWD", "SHLVL", "SHELL", "TERM", "COLUMNS", "LINES", "VIRTUAL_ENV", "PYTHONUNBUFFERED")
_NOT_CODE = (":!*.md", ":!*.rst", ":!.github", ":!*Dockerfile*", ":!*.lock")


class Variables(NamedTuple):
    """The names that the config gives a run, beyond those that every run gets."""

    keyed: Sequence[str] = ()
    passed: Sequence[str] = ()

    def environment(self, **own: str) -> dict[str, str]:
        return values_of([*_ORDINARY, *TOOLCHAIN, *_ALWAYS_KEYED, *self.keyed, *self.passed]) | _FIXED | own

    def keyed_values(self) -> dict[str, str]:
        return values_of([*self.keyed, *_ALWAYS_KEYED])

    def digests(self) -> dict[str, str]:
        return {name: records.digest(value) for name, value in self.keyed_values().items()}

    def withheld(self) -> list[str]:
        return sorted(os.environ.keys() - self.environment().keys())


def of_check(check: Check) -> Variables:
    if check.uses == "review":
        return Variables(check.env, [*check.pass_env, *_FOR_REVIEWERS])
    return Variables(check.env, check.pass_env)


def of_setup(config: Config) -> Variables:
    return Variables(config.setup.env, config.setup.pass_env)


def declared_names(config: Config) -> list[str]:
    """Every variable that some run is given by name, and that may therefore contain a secret."""
    every = (of_setup(config), *map(of_check, config.checks.values()))
    return [name for variables in every for name in (*variables.keyed, *variables.passed)]


def values_of(names: Iterable[str]) -> dict[str, str]:
    present = list(os.environ)
    found: list[str] = []
    for name in names:
        start, wildcard, _ = name.partition("*")
        if wildcard:  # a pattern is compiled only for a name that starts right
            found += (each for each in present if each.startswith(start) and fnmatchcase(each, name))
        elif name in os.environ:
            found.append(name)
    return {name: os.environ[name] for name in found}


def advice(variables: Variables, worktree: Git, text: str, owner: str) -> str:
    """For a run that failed: the withheld variables that the text or the worktree's code mentions."""
    withheld = [name for name in variables.withheld() if len(name) > 1 and name not in _THE_SHELLS_OWN]
    if not withheld:
        return ""
    words = (word for name in withheld for word in ("-e", name))
    search = worktree.using("grep.lineNumber=false", "grep.column=false")
    code = search.attempt("grep", "-IFwoh", "--no-color", *words, "--", *_NOT_CODE).text.split("\n")
    names = [name for name in dict.fromkeys([*re.findall(r"\w+", text), *code]) if name in withheld]
    if not names:
        return ""
    mentioned = listing((f"${name}" for name in names), 6)
    return f"The project mentions {mentioned}, which the run was not given: see `env` and `pass_env` of {owner}."
