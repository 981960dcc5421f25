"""What an editable install reads of a Python project, where it only points at the code and builds nothing."""

import ast
import json
import re
import warnings
from collections.abc import Iterator

from changeloop.contract.installs import BuildsFromSource, Reads
from changeloop.contract.shell_syntax import path_in
from changeloop.contract.tree_files import Table, TreeFiles, dig

_BACKENDS = r"setuptools\.build_meta.*|hatchling\.build|flit_core\.buildapi|poetry\.core\..*|pdm\.backend|uv_build"
# Settings that compile code, run it, or copy it into the environment.
_BUILDING = {
    *("ext_modules", "cmdclass", "script_files", "data_files", "cffi_modules", "rust_extensions", "libraries"),
    *("force_include", "shared_data", "shared_scripts", "external_data", "backend_path", "dev_mode_exact"),
    *("setuptools_rust", "distclass", "pbr"),
}
_HARMLESS_HOOKS = {"vcs", "fancy-pypi-readme", "version"}
_HARMLESS_IMPORTS = {
    *("setuptools", "distutils", "os", "sys", "re", "io", "codecs", "pathlib", "platform", "ast", "glob"),
    *("textwrap", "typing", "__future__"),
}
# These write, or read files that the script does not name.
_UNSAFE_CALLS = r"write\w*|copy\w+|m\w*k\w*dirs?|rename|symlink\w*|popen|__import__|\w?glob|(list|scan|iter)dir|walk"
_VERSION_FILES = ("__init__.py", "*version*.py", "__about__.py", "__meta*__.py")
_FILE_NAME = r"^(?!.*\.\.).*\.[A-Za-z]\w*$|^[A-Z]{4,}$"
_ABOUT = ("README*", "LICEN[CS]E*", "COPYING*")
_PROSE = r"(?i)\.(md|rst)$|(^|/)(readme|licen[cs]e|changes|changelog|history)(\.txt)?$"


def reads_of(files: TreeFiles, home: str) -> Reads:
    pyproject = files.parsed(path_in(home, "pyproject.toml"))
    settings = files.parsed(path_in(home, "setup.cfg"))
    if _builds(pyproject, settings) or files.has(path_in(home, "pdm_build.py")):
        raise BuildsFromSource
    tools = {name: dig(pyproject, dict, "tool", name) for name in ("setuptools", "hatch", "poetry", "pdm", "flit")}
    packaging = [pyproject.get("project"), tools, settings.get("metadata"), settings.get("options")]
    script = _nodes_of(files.text(path_in(home, "setup.py")))
    literals = [*_values(packaging), *_values([node.value for node in script if isinstance(node, ast.Constant)])]
    names = {word for literal in literals for word in re.split(r"[\s,]+", literal) if re.fullmatch(r"[\w./-]+", word)}
    top = f"/{home}".rstrip("/")
    named = files.matching([f"{top}/**/{name.lstrip('./')}" for name in sorted(names) if re.search(_FILE_NAME, name)])
    code = [path for path in named if path.endswith(".py")]
    data = [path for path in named if path not in code] + _files_read_by(files, script)
    packages = files.matching([f"{top}/**/__init__.py", f"{top}/*.py", f"{top}/src/*.py", "!test*", "!conftest.py"])
    about = files.matching([f"{top}/{name}" for name in _ABOUT])
    versions = []
    if not dig(pyproject, str, "project", "version") and not dig(pyproject, str, "tool", "poetry", "version"):
        shallow = [f"{top}/{below}{name}" for below in ("*/", "src/*/") for name in _VERSION_FILES]
        modules = [f"{top}/{below}*.py" for below in ("", "src/")]
        # The install records the version, which may stand in a module that is edited all the time.
        for path in (*code, *files.matching([*shallow, *modules, "!test*"])):
            versions += re.findall(r"(?im)^\w*version\w*\b.*=.*", files.text(path))
    contents = [files.entry(path) for path in data if not re.search(_PROSE, path)]
    return [contents, named, packages, about, versions]


def _builds(pyproject: Table, settings: Table) -> bool:
    backend = dig(pyproject, str, "build-system", "build-backend")
    tool = dig(pyproject, dict, "tool")
    hatch, poetry = dig(tool, dict, "hatch"), dig(tool, dict, "poetry")
    keys = {key.replace("-", "_") for key in _keys([pyproject.get("build-system"), settings.get("options")])}
    keys.update(key.replace("-", "_") for name in ("setuptools", "hatch", "flit") for key in _keys(tool.get(name)))
    with_hooks = (hatch.get("build"), hatch.get("metadata"), dig(hatch, dict, "build", "targets", "wheel"))
    hooks = {name for table in with_hooks for name in dig(table, dict, "hooks")}
    sources = [dig(tool, dict, "uv", "sources"), poetry.get("dependencies"), poetry.get("group")]
    needs = [pyproject.get("project"), pyproject.get("dependency-groups"), tool.get("pdm")]
    if (backend and not re.fullmatch(_BACKENDS, backend)) or keys & _BUILDING or hooks - _HARMLESS_HOOKS:
        return True
    compiles = "build" in poetry or "setuptools-rust" in tool
    copies = "scripts" in dig(settings, dict, "options") or "options.data_files" in settings
    is_local = "path" in _keys(sources) or any(re.search(r"(@|-e) *(file:|\{root)", need) for need in _values(needs))
    return compiles or copies or is_local


def _files_read_by(files: TreeFiles, script: list[ast.AST]) -> list[str]:
    """Any file of that name counts, since the folder is often computed."""
    found = files.matching([f"**/{name}" for name in _names_read_by(script)])
    runs_them = any(isinstance(node, ast.Name) and node.id in ("exec", "eval") for node in script)
    for path in found:
        reads_more = runs_them and path.endswith(".py") and any(_names_read_by(_nodes_of(files.text(path))))
        if reads_more or files.is_link(path):
            raise BuildsFromSource
    return found


def _names_read_by(script: list[ast.AST]) -> Iterator[str]:
    for node in script:
        match node:
            case ast.Call(ast.Name("open") | ast.Attribute(ast.Name("io" | "codecs" | "os"), "open"), [path, *_]):
                yield from _last_names(path, script)
            case ast.Call(ast.Attribute(path, "open" | "read_text" | "read_bytes") | (ast.Name("open") as path)):
                yield from _last_names(path, script)


def _last_names(path: ast.expr, script: list[ast.AST]) -> list[str]:
    match path:
        case ast.Constant(str(name)) if re.fullmatch(r"[\w./-]*\w", name):
            return [name.rpartition("./")[2].lstrip("/")]
        case ast.BinOp(_, ast.Div(), last):
            return _last_names(last, script)
        case ast.Call(ast.Attribute(_, "join" | "joinpath" | "Path") | ast.Name("join" | "Path"), [*_, last]):
            return _last_names(last, script)
        case ast.Name(name):
            return [found for argument in _arguments_for(name, script) for found in _last_names(argument, [])]
    raise BuildsFromSource


def _arguments_for(name: str, script: list[ast.AST]) -> list[ast.expr]:
    """As in `def read(name)`: all that is passed for a name that is only ever a function's single parameter."""
    functions = (node for node in script if isinstance(node, ast.FunctionDef))
    readers = [function.name for function in functions if ast.unparse(function.args) == name]
    uses = [node for node in script if isinstance(node, ast.Name) and node.id in readers]
    calls = [node for node in script if isinstance(node, ast.Call) and node.func in uses and len(node.args) == 1]
    parameters = [node for node in script if isinstance(node, ast.arg) and node.arg == name]
    is_assigned = any(
        isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store) for node in script
    )
    if not readers or is_assigned or len(parameters) > len(readers) or len(calls) < len(uses):
        raise BuildsFromSource
    return [call.args[0] for call in calls]


def _nodes_of(source: str) -> list[ast.AST]:
    """Of a setup.py that only describes the package."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise BuildsFromSource from error
    if any(map(_does_more, nodes)):
        raise BuildsFromSource
    return nodes


def _does_more(node: ast.AST) -> bool:
    match node:
        case ast.Import(names):
            return any(alias.name.partition(".")[0] not in _HARMLESS_IMPORTS for alias in names)
        case ast.ImportFrom(module):
            return str(module).partition(".")[0] not in _HARMLESS_IMPORTS
        case ast.keyword(name) | ast.Constant(str(name)):
            return name in _BUILDING or name == "scripts"
        case ast.Call(ast.Attribute(ast.Name("os"), "system")):
            return True
        case ast.Call(ast.Attribute(_, name) | ast.Name(name)):
            return bool(re.fullmatch(_UNSAFE_CALLS, name))
    return False


def _keys(data: object) -> list[str]:
    """At any depth."""
    return re.findall(r'"([\w.-]+)": ', json.dumps(data, default=str))


def _values(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _values(item)
