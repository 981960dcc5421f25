"""Programs that pack, unpack and compress."""

import os

from changeloop.guard.call import Call, Program, named
from changeloop.guard.effects import SOME_NAME, derived_from


def tar(call: Call) -> None:
    if call.arguments and call.arguments[0].isalpha():  # the old style, in which values follow all the letters
        letters, *rest = call.arguments
        pairs = [[f"-{letter}", *([rest.pop(0)] if letter in "fC" and rest else [])] for letter in letters]
        call.arguments = [word for pair in pairs for word in pair] + rest
    options = call.options("-f -C -T -X -I --file --directory --exclude --files-from --transform --strip-components")
    archives, folder = options.values("-f --file"), options.value("-C --directory", ".")
    if options.has("-c -r -u --create --append --update"):
        members = [os.path.join(folder, member) for member in options.operands]
        call.writes(archives)
        call.reads(members, below=True)
        call.deletes(members if options.has("--remove-files") else [])
    elif options.has("-x --extract --get") and not options.has("-O --to-stdout"):
        call.writes([os.path.join(folder, SOME_NAME)])
    else:
        call.only_reads = options.has("-t --list")


def zip_(call: Call) -> None:
    if "-x" in call.arguments:
        call.arguments = call.arguments[: call.arguments.index("-x")]
    options = call.options("-P -b -n")
    call.writes(options.operands[:1])
    call.reads(options.operands[1:], below=True)
    call.deletes(options.operands[1:] if options.has("-m --move") else [])


def unzip(call: Call) -> None:
    options = call.options("-d -P")
    call.only_reads = options.has("-l -t -p -v -Z")
    if not call.only_reads:
        call.writes([os.path.join(options.value("-d", "."), SOME_NAME)])


def seven_zip(call: Call) -> None:
    folder = next((word[2:] for word in call.arguments if word.startswith("-o")), ".")
    verb, *operands = [word for word in call.arguments if not word.startswith("-")] or [""]
    if verb in ("x", "e"):
        call.writes([os.path.join(folder, SOME_NAME)])
    elif verb in ("a", "u", "d"):
        call.writes(operands[:1])
        call.reads(operands[1:], below=True)


def compresses(call: Call) -> str:
    options = call.options("-S -o -T")
    call.only_reads = options.has("-c -l -t --stdout --list --test") or not options.operands
    if not call.only_reads:
        call.writes(options.values("-o") or options.operands)
    return derived_from(call.input_from(options.operands))


PROGRAMS: dict[str, Program] = {
    **named("tar gtar bsdtar", tar),
    "zip": zip_,
    "unzip": unzip,
    **named("7z 7za 7zz", seven_zip),
    **named("gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd pigz", compresses),
}
