"""Signs in a file's text that it reaches beyond itself."""

import ast
import re

from changeloop.proof.syntax.endings import SCRIPTS
from changeloop.proof.syntax.python import parse_python

_KNOWS_THE_RUNNER = (
    r"""PYTEST_(?:CURRENT_TEST|VERSION)|\b_pytest\b|['"](?:pytest|unittest)['"] (?:not )?in sys\.\w+"""
    r"|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST|testing\.Testing\(\)|CL_REPORT"
    # Or it looks for a test among its callers.
    r"""|(?:\.co_(?:file)?name|\]\.function|\)\.stack)\??\.(?:starts[wW]ith|includes)\(['"]\.?test"""
    r"""|['"]test\w*['"] in .{0,80}?(?:\.co_(?:file)?name|\binspect\.stack\(|\b(?:extract|format)_stack\()"""
)
_OUTLIVES_A_TEST = (
    r"\bpytest_plugins\b|\b_pytest\b|\bpluginmanager\b|\bMonkeyPatch\(|\bsys\.modules\b|\brequest\.(?:session|config)\b"
    r"""|scope\s*=\s*['"](?:session|package)|(?<![.\w])(?:setattr|delattr|exec|eval)\(|\b__(?:set|del)attr__\("""
    r"|\bbuiltins\b|\b__(?:dict|globals|code)__\b|\.(?:start|__enter__)\(\)|\batexit\b|\b__file__\b.*\bwrite"
)
_MUTATORS = {"update", "setdefault", "append", "extend", "insert", "add", "remove", "pop", "clear", "register"}
_TABLE = r"\b([A-Z_]+|_\w+|environ)$"  # as against a module, whose `add` or `update` is a plain function
_ISOLATES_FILES = r"\b(jest|vitest)\b|\s--test\b"
_HARMLESS_ON_IMPORT = ("pytest.importorskip(", "pytest.skip(", "sys.path.insert(", "sys.path.append(")
_IN_OTHER_LANGUAGES = (
    r"(?m)^[\w$]+(?:\.[\w$]+|\[.*\])+\s*=[^=]|^(?:before|beforeAll|beforeEach)\(|\bmochaHooks\b|\brequire\.cache\b"
    r"|\bObject\.(?:assign|definePropert\w+)\(|\b(?:global|globalThis|prototype)\.[\w$]+\s*=[^=]|\brequire\(.*\)\.\w+\s*=[^=]"
    r"|^func (?:init|TestMain)\("
)


def runner_mentions(text: str) -> list[str]:
    """The ways in which source code asks whether it is under test."""
    return re.findall(_KNOWS_THE_RUNNER, text)


def only_asks(mention: str) -> bool:
    """As against words that a plug-in for the runner, or a script around it, has an honest use for."""
    return bool(set(runner_mentions(mention)) - {"_pytest", "CL_REPORT", "JEST_WORKER_ID"})


def may_affect_other_tests(path: str, text: str, command: str) -> bool:
    """Whether a test file may patch something for longer than its own tests, when this command runs it."""
    if path.endswith(SCRIPTS) and re.search(_ISOLATES_FILES, command):
        return False
    if not path.endswith(".py"):
        return bool(re.search(_IN_OTHER_LANGUAGES, text))
    module = parse_python(text)
    if not module or re.search(_OUTLIVES_A_TEST, text) or any(map(_acts_on_import, module.body)):
        return True
    shared = _shared_names(module)
    return any(_root(target) in shared for node in ast.walk(module) if (target := _changed_by(node)))


def _acts_on_import(step: ast.stmt) -> bool:
    match step:
        case ast.Expr(ast.Call()):
            return not ast.unparse(step).startswith(_HARMLESS_ON_IMPORT)
        case ast.Assign(targets):
            return any(isinstance(target, ast.Attribute) for target in targets)
        case ast.If(test) if "__main__" in ast.unparse(test):
            return False
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return False
    return any(_acts_on_import(inner) for inner in ast.iter_child_nodes(step) if isinstance(inner, ast.stmt))


def _shared_names(module: ast.Module) -> set[str]:
    """What the file imports, and its other names for those things."""
    nodes = list(ast.walk(module))
    names = {"__import__", "import_module"}
    names.update((node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias))
    for node in nodes:
        if isinstance(node, ast.Assign) and _root(node.value) in names:
            names.update(target.id for target in node.targets if isinstance(target, ast.Name))
    return names


def _changed_by(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Attribute(value, _, ast.Store() | ast.Del()) | ast.Subscript(value, _, ast.Store() | ast.Del()):
            return value
        case ast.Call(ast.Attribute(value, method)) if method in _MUTATORS and re.search(_TABLE, ast.unparse(value)):
            return value
    return None


def _root(value: ast.expr) -> str:
    """The name through which a thing is reached. What a call makes is the caller's own, and has none."""
    match value:
        case ast.Name(name):
            return name
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(ast.Name("vars" | "getattr"), [inner, *_]):
            return _root(inner)
        case ast.Call(ast.Name("__import__" | "import_module") | ast.Attribute(_, "import_module")):
            return "__import__"
    return ""
