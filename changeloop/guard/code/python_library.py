"""What the functions and methods of Python's library do with paths, commands and downloads."""

import os

from changeloop.guard.call import Call
from changeloop.guard.code.actions import perform, table
from changeloop.guard.effects import SOME_NAME, UNKNOWN, derived_from
from changeloop.guard.expansion import BREAK
from changeloop.guard.scope import Scope

EVALUATING = ("exec", "eval")

_FUNCTIONS = table(
    delete="os.remove os.unlink os.rmdir os.removedirs shutil.rmtree",
    write="os.mkdir os.makedirs os.truncate os.chmod os.chown shutil.chown",
    open="open io.open codecs.open gzip.open",
    copy="shutil.copy shutil.copy2 shutil.copyfile shutil.copytree",
    move="shutil.move os.rename os.replace",
    shell="os.system os.popen subprocess.getoutput subprocess.getstatusoutput",
    run="subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen "
    "pty.spawn pexpect.spawn pexpect.run",
    fetch="urllib.request.urlopen requests.get httpx.get",
    send="requests.post requests.put requests.patch requests.delete httpx.post httpx.put httpx.patch httpx.delete",
    evaluate=" ".join(EVALUATING),
)
_METHODS = table(
    delete="unlink rmdir",
    write="write_text write_bytes touch mkdir chmod",
    read="read_text read_bytes",
    open="open",
    move="rename",
)
_JOINING = ("pathlib.Path", "pathlib.PurePath", "os.path.join")
_UNCHANGED = (
    *("str", "sorted", "list", "compile", "glob.glob", "glob.iglob", "os.walk"),
    *("os.fspath", "os.path.abspath", "os.path.realpath", "os.path.normpath"),
)
_TEMPORARY = ("tempfile.mkdtemp", "tempfile.TemporaryDirectory", "tempfile.mktemp", "tempfile.NamedTemporaryFile")


def function(call: Call, name: str, values: list[str], folder: str) -> str | None:
    """What a known function returns. `folder` is the `cwd` of a command that it runs."""
    action = _FUNCTIONS.get(name)
    if action == "run" and values:
        return _run(call, values[0].split(BREAK), folder)
    return perform(call, action, values) if action else _path(call.scope, name, values or ["."])


def method(call: Call, owner: str, name: str, values: list[str]) -> str:
    if name in _METHODS and not (name == "rename" and owner == UNKNOWN):
        return perform(call, _METHODS[name], [owner, *values])
    if name == "joinpath":
        return os.path.join(owner, *values)
    if name in ("glob", "rglob", "iterdir"):
        return os.path.join(owner, SOME_NAME)
    if name == "expanduser":
        return _at_home(call.scope, owner)
    if name == "split" and not values:
        return BREAK.join(owner.split())
    if name in ("resolve", "absolute", "with_suffix", "with_name", "strip"):
        return owner
    return derived_from(owner, *values)


def _run(call: Call, words: list[str], folder: str) -> str:
    inner = Call(call.shell, call.name, call.arguments)
    inner.move_to(folder)
    if len(words) == 1:
        return perform(inner, "shell", words)
    program = "python" if words[0] == UNKNOWN else words[0]  # as a rule, sys.executable
    return perform(inner, "run", [program, *words[1:]])


def _path(scope: Scope, name: str, values: list[str]) -> str | None:
    first = values[0]
    if name in _JOINING:
        return os.path.join(*values)
    if name in _UNCHANGED:
        return first
    if name in _TEMPORARY:
        return f"{scope.value('TMPDIR')}/{SOME_NAME}"
    if name == "os.chdir":
        scope.enter(first)
    return {
        **dict.fromkeys(("os.path.expanduser", "os.path.expandvars"), _at_home(scope, first)),
        **dict.fromkeys(("os.getenv", "os.environ.get"), scope.value(first)),
        **dict.fromkeys(("pathlib.Path.cwd", "os.getcwd"), scope.folder),
        "pathlib.Path.home": scope.value("HOME"),
        "tempfile.gettempdir": scope.value("TMPDIR"),
        "os.listdir": SOME_NAME,
        "shlex.split": BREAK.join(first.split()),
    }.get(name)


def _at_home(scope: Scope, path: str) -> str:
    home = scope.value("HOME")
    return home + path[1:] if path.startswith("~") else path.replace("$HOME", home)
