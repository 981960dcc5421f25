"""Programs that write, copy, move and delete files."""

import os

from changeloop.guard.call import Call, Options, Program, named, reading
from changeloop.guard.effects import SOME_NAME, is_unknown
from changeloop.guard.patches import files_of_patch


def removes(call: Call) -> str:
    call.deletes(call.options("-n -s --iterations --size" if call.name == "shred" else "").operands)
    return ""


def creates(call: Call) -> str:
    call.writes(call.options("-m -d -t -r -s -l -o --mode --date --reference --size --length").operands)
    return ""


def mkdir(call: Call) -> str:
    """Making a folder that is there already changes nothing."""
    call.writes(word for word in call.options("-m --mode").operands if not os.path.isdir(call.scope.path(word)))
    _note_open_mode(call, call.options("-m --mode").value("-m --mode"))
    return ""


def tee(call: Call) -> str:
    options = call.options()
    call.writes(options.operands)
    for file in options.operands:
        call.scope.store(file, call.stdin, append=options.has("-a --append"))
    return call.stdin


def copies(call: Call) -> str:
    options = call.options("-t -S -m -o -g --target-directory --suffix --mode --owner --group")
    _note_open_mode(call, options.value("-m --mode"))
    if call.name == "install" and options.has("-d --directory"):
        call.writes(options.operands)
        return ""
    for source, copy in _pairs(call, options):
        if call.name == "mv":
            call.deletes([source])
        else:
            read_for_copy(call, source, copy)
        call.writes([copy])
        if (content := call.scope.content(source)) is not None:
            call.scope.store(copy, content)
    return ""


def read_for_copy(call: Call, source: str, copy: str) -> None:
    """A copy of `.env` under such a name is as well guarded as the first."""
    if os.path.basename(copy).startswith(".env"):
        call.mentions([source])
    else:
        call.reads([source], below=True)


def ln(call: Call) -> str:
    options = call.options("-t -S --target-directory --suffix")
    if len(options.operands) == 1 and not options.has("-t --target-directory"):
        options.operands.append(".")
    for target, link in _pairs(call, options, into_folder=not options.has("-n -T -h")):
        place = os.path.normpath(call.scope.path(link))
        replaces = call.deletes if os.path.islink(place) else call.writes  # an old link is not followed
        replaces([link])
        from_link = options.has("-s --symbolic") and not options.has("-r") and not is_unknown(target[:1])
        leads_to = os.path.join(os.path.dirname(place), target) if from_link else call.scope.path(target)
        call.scope.trace.links[place] = leads_to
        if not options.has("-s --symbolic"):
            call.writes([target])  # a hard link leaves no trail for a later command
    return ""


def changes_mode(call: Call) -> str:
    flags = [word for word in call.arguments if word[:2] == "--" or (word[:1] == "-" and not word.strip("-RvfcHLPh"))]
    operands = [word for word in call.arguments if word not in flags]
    has_mode = not any(flag.startswith("--reference") for flag in flags)
    call.writes(operands[has_mode:])
    if call.name == "chmod" and has_mode and operands:
        _note_open_mode(call, operands[0])
    return ""


def dd(call: Call) -> str:
    settings = {name: value for name, _, value in (word.partition("=") for word in call.arguments)}
    text = call.input_from([settings["if"]] if "if" in settings else [])
    if "of" not in settings:
        return text
    call.writes([settings["of"]])
    call.scope.store(settings["of"], text)
    return ""


def edits(call: Call) -> None:
    call.writes(word for word in call.options("-c -u -s -S --cmd").operands if not word.startswith("+"))


def patch(call: Call) -> None:
    options = call.options("-p -i -d -o -r -F --input --directory --output")
    call.move_to(options.value("-d --directory"))
    if not options.has("--dry-run"):
        call.writes(options.values("-o --output") or options.operands[:1] or [SOME_NAME])


def apply_patch(call: Call) -> None:
    for kind, path in files_of_patch("\n".join([*call.arguments, call.stdin])):
        call.scope.touch(kind, [path])


def split(call: Call) -> None:
    options = call.options("-a -b -C -l -n")
    call.reads(options.operands[:1])
    call.writes([options.operand(1) + SOME_NAME])


def _pairs(call: Call, options: Options, *, into_folder: bool = True) -> list[tuple[str, str]]:
    """Each source, with the path that it gets."""
    folder = options.value("-t --target-directory")
    *sources, last = [*options.operands, folder] if folder else options.operands or [""]
    is_there = into_folder and os.path.isdir(call.scope.path(last))
    is_folder = folder or len(sources) > 1 or last.endswith("/") or is_there
    return [(source, os.path.join(last, _name_of(source)) if is_folder else last) for source in sources]


def _name_of(source: str) -> str:
    name = os.path.basename(source.rstrip("/"))
    return SOME_NAME if is_unknown(name) or name in (".", "..") else name


def _note_open_mode(call: Call, mode: str) -> None:
    if mode.isdecimal():
        is_open = mode[-1] in "2367"
    else:
        clauses = (clause.replace("=", "+").partition("+") for clause in mode.split(","))
        is_open = any(("o" in who or "a" in who) and "w" in rights.partition("-")[0] for who, _, rights in clauses)
    if is_open:
        call.flag("open-mode")


PROGRAMS: dict[str, Program] = {
    **named("rm rmdir unlink shred srm trash trash-put rimraf del-cli", removes),
    **named("touch truncate fallocate mkfifo mknod dos2unix unix2dos", creates),
    "mkdir": mkdir,
    **reading("tee sponge", tee),
    **named("cp mv install ditto", copies),
    "ln": ln,
    **named("chmod chown chgrp chattr chflags setfacl", changes_mode),
    "dd": dd,
    **named("vi vim nvim nano ed ex emacs", edits),
    "patch": patch,
    **named("apply_patch applypatch", apply_patch),
    "split": split,
}
