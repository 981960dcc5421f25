"""Every other program: build tools, package managers, formatters, and those that the guard has never heard of.

What they do inside cannot be seen. Their arguments still follow habits that tell where they write and what they send.
"""

import os

from changeloop.guard.call import Call, Options
from changeloop.guard.effects import SOME_NAME, is_unknown

_PUBLISHING = {
    "npm pnpm yarn bun lerna changeset": "publish unpublish deprecate dist-tag owner access login adduser",
    "cargo": "publish release yank owner login",
    "twine": "upload register",
    "uv poetry hatch pdm flit rye maturin jsr deno vsce ovsx dart flutter mix swift sbt": "publish upload hex.publish",
    "ko conan": "publish upload",
    "gem": "push yank",
    "dotnet nuget pod oras crane skopeo hg jj": "push",
    "svn": "commit ci",
    "mvn mvnw": "deploy release:perform",
    "mkdocs": "gh-deploy",
    "hf huggingface-cli anaconda": "upload",
    "goreleaser": "release",
}
_ALWAYS_PUBLISH = ("semantic-release", "release-it", "gh-pages", "np")
_TASK_RUNNERS = "make gmake just task rake invoke gradle gradlew npm pnpm yarn bun turbo nx"
_BUILDERS = "make gmake ninja just npm pnpm yarn bun cargo go mvn gradle gradlew uv poetry"
_BUILDS_BY_WRITING = "install i ci add remove uninstall update sync clean distclean build fmt"
_NAMES_PACKAGES = "install i add remove uninstall update view info why search ls help"
_FORMATTERS = ("black", "isort", "rustfmt", "autopep8")
_OUTPUTS = (
    "-o -out --output --out --outfile --out-file --outdir --outDir --out-dir --output-dir --output-file --target-dir"
)
_FOLDERS = "-C --prefix --directory --cwd --dir"
_DRY = "--dry-run --dryrun --help -h --snapshot"


def any_tool(call: Call) -> str | None:
    options = call.options(f"{_OUTPUTS} {_FOLDERS} --filter --workspace --target -k")
    call.mentions(call.arguments)
    # `-o` means other things too, so only what is plainly a path counts.
    call.writes(word for word in options.values(_OUTPUTS) if "=" not in word and not is_unknown(word))
    if call.name in _BUILDERS.split():
        _note_build(call, options)
    formats = call.name in _FORMATTERS or options.has("--write --fix --in-place") or call.arguments[:1] == ["format"]
    if formats and not options.has("--check --diff"):
        call.writes(word for word in options.operands if not is_unknown(word))
    if call.name in ("venv", "virtualenv") or call.arguments[:1] == ["venv"]:
        call.writes(options.operands[-1:])
    if _installs_for_all(call, options):
        call.flag("machine")
    if _publishes(call, options):
        call.flag("outward")
    is_task = call.name in _TASK_RUNNERS.split() and options.operand(0) not in _NAMES_PACKAGES.split()
    for name in [call.name, *(options.operands[:3] if is_task else ())]:
        note_task(call, name)
    return "" if "completion" in options.operands[:1] else None


def note_task(call: Call, name: str) -> None:
    """A script or target that calls itself `deploy` is taken at its word."""
    words = name.rpartition(".")[0] or name
    first, *others = words.replace(":", "-").replace("_", "-").split("-")
    if set(others) & {"check", "lint", "validate"} or (others[-1:] in (["test"], ["spec"]) and words != name):
        return
    is_release = words == "release" and call.name not in ("make", "gmake")
    is_task = is_release or first in ("deploy", "publish")
    if is_task and not call.options().has(f"{_DRY} -n"):
        call.flag("outward")


def _note_build(call: Call, options: Options) -> None:
    builds = not options.operands or set(options.operands[:2]) & set(_BUILDS_BY_WRITING.split())
    if builds and not options.has("-n -v -V --dry-run --check"):
        folder = options.value(_FOLDERS, ".")
        call.writes([] if is_unknown(call.scope.path(folder)) else [os.path.join(folder, SOME_NAME)])


def _installs_for_all(call: Call, options: Options) -> bool:
    verbs = set(options.operands[:2])
    if not verbs & {"install", "i", "add", "uninstall", "remove", "rm"}:
        return False
    by_nature = call.name == "pipx" or (call.name, options.operand(0)) in (("uv", "tool"), ("yarn", "global"))
    return by_nature or options.has("-g --global --user --system --break-system-packages")


def _publishes(call: Call, options: Options) -> bool:
    if options.has(_DRY) or {"ls", "list"} & set(options.operands[1:2]):
        return False
    if call.name in ("gradle", "gradlew"):  # as in `:lib:publishAllPublicationsToMavenRepository`
        tasks = [word.rpartition(":")[2] for word in options.operands]
        return any(task.startswith("publish") and not task.endswith("MavenLocal") for task in tasks)
    verbs = next((verbs.split() for names, verbs in _PUBLISHING.items() if call.name in names.split()), [])
    is_grouped = options.operand(0) in ("npm", "nuget", "git", "pub", "trunk")  # as in `dotnet nuget push`
    is_grouped = is_grouped or options.operand(0).startswith("+")  # or in `cargo +nightly publish`
    leading = options.operands if call.name.startswith("mvn") else options.operands[: 1 + is_grouped]
    return call.name in _ALWAYS_PUBLISH or any(word in verbs for word in leading)
