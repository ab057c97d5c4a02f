#!/usr/bin/env python3
"""Derives everything that lists Belay's public functions from the tables in src/exports.

    exports.py code DIRECTORY LIBRARY...   the gates, and a file of jumps for each vendor library
    exports.py page                        docs/compatibility.md, on standard output

A row of a table is `name library status flags note`, separated by tabs.

    name     a function declared under include/, or a shell pattern for several
    library  the vendor libraries that export it, separated by commas
    status   implemented, no-effect or unsupported
    flags    members of `enum call_flag` in lower case, separated by commas; or -
             `refuse` means that there is no body: the gate answers "not supported" with the note
             `refuse=CODE` is the same with another code
             `hot` means that programs call it in loops, so all that it calls is inlined
    note     why it has no effect or is unsupported

A variadic function `f` is written as `f_v`, which takes a va_list in place of the dots.
"""

import fnmatch
import functools
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STATUSES = {"implemented": "implemented", "no-effect": "no effect", "unsupported": "unsupported"}
STATUS_TYPES = {"aclError", "aclnnStatus"}
ALSO_EXPORTED_BY = {"acl_rt": ["ascendcl"]}
DECLARATION = re.compile(r"(?<=[;{}])\s*([\w\s*]+?[\s*])(\w+)\s*\(([^;{}]*)\)\s*(?=;)")


@dataclass(frozen=True)
class Prototype:
    name: str
    header: str
    returns: str
    parameters: list[str]

    @property
    def variadic(self) -> bool:
        return self.parameters[-1:] == ["..."]

    @property
    def arguments(self) -> list[str]:
        pattern = r"\(\s*\*\s*(?:const\s+)?(\w+)|(\w+)\s*(?:\[.*\])?$"
        names = (re.search(pattern, parameter) for parameter in self.parameters)
        return [name[1] or name[2] for name in names if name]


@dataclass(frozen=True)
class Export:
    prototype: Prototype
    family: str
    libraries: list[str]
    status: str
    flags: list[str]
    note: str

    @property
    def refusal(self) -> str:
        codes = (flag.partition("=")[2] for flag in self.flags if flag.startswith("refuse"))
        return next((code or "ACL_ERROR_RT_FEATURE_NOT_SUPPORT" for code in codes), "")


def split_parameters(text: str) -> list[str]:
    parameters = re.split(r",(?![^()]*\))", " ".join(text.split()))
    return [p.strip() for p in parameters if p.strip() not in ("", "void")]


def read_prototypes() -> dict[str, Prototype]:
    prototypes = {}
    include = ROOT / "include"
    for path in sorted([*include.glob("acl*/**/*.h"), *include.glob("profiling/*.h")]):
        text = re.sub(r"/\*.*?\*/|//[^\n]*", " ", path.read_text("utf-8"), flags=re.DOTALL)
        text = re.sub(r"^\s*#(?:.*\\\n)*.*", ";", text, flags=re.MULTILINE)
        for returns, name, parameters in DECLARATION.findall(";" + text):
            if returns.split()[:1] not in ([], ["typedef"], ["return"]):
                header = str(path.relative_to(include))
                returns = " ".join(returns.split())
                prototypes[name] = Prototype(name, header, returns, split_parameters(parameters))
    return prototypes


def read_exports() -> list[Export]:
    prototypes = read_prototypes()
    exports: dict[str, Export] = {}
    for table in sorted((ROOT / "src/exports").glob("*.tsv")):
        for number, line in enumerate(table.read_text("utf-8").splitlines(), 1):
            if not line or line.startswith(("#", "name\t")):
                continue
            where = f"{table}:{number}"
            pattern, library, status, flags, note = (line.split("\t") + [""] * 4)[:5]
            note = "" if note == "-" else note
            if status not in STATUSES or (status != "implemented" and not note):
                sys.exit(
                    f"{where}: expected one of {', '.join(STATUSES)}; the last two need a note"
                )
            names = [pattern] if pattern in prototypes else fnmatch.filter(prototypes, pattern)
            if not names:
                sys.exit(f"{where}: no public header declares {pattern}")
            if pattern in exports:
                sys.exit(f"{where}: {pattern} is already in {exports[pattern].family}.tsv")
            libraries = library.split(",")
            libraries += [also for name in libraries for also in ALSO_EXPORTED_BY.get(name, [])]
            flag_list = [flag for flag in flags.split(",") if flag not in ("", "-")]
            for name in names:
                export = Export(prototypes[name], table.stem, libraries, status, flag_list, note)
                exports.setdefault(name, export)
    return list(exports.values())


@functools.cache
def snapshot_patterns() -> list[str]:
    return re.sub(r"#.*", "", (ROOT / "src/exports/snapshot_holds.txt").read_text("utf-8")).split()


def snapshot_hold(function: Prototype) -> Iterator[str]:
    """A call that lacks its subject, source or size is not held: it will be refused anyway."""
    held = any(fnmatch.fnmatchcase(function.name, pattern) for pattern in snapshot_patterns())
    runs_operator = function.arguments[2:] == ["executor", "stream"]
    if not held and not runs_operator:
        return
    needed = [name for name in function.arguments if name in ("src", "size")]
    if held and ("*" in function.parameters[0] or "Destroy" in function.name):
        needed.append(function.arguments[0])
    yield f"    if ({' && '.join(['unlikely(load_relaxed(&snapshot_locked))', '!err', *needed])})"
    yield "        err = snapshot_wait();"


def gate(index: int, export: Export) -> Iterator[str]:
    function = export.prototype
    invoke = f"{function.name}({', '.join(function.arguments)})"
    begin = f"call_begin(&call, &call_table[{index}], __builtin_return_address(0))"
    if function.variadic:
        invoke = f"{function.name}_v({', '.join(function.arguments)}, rest)"
        yield f"{function.returns} {function.name}_v({', '.join(function.parameters[:-1])}, va_list);"
    if export.refusal:
        invoke = f"call_refuse({export.refusal}, {json.dumps(export.note)})"

    parameters = ", ".join(function.parameters) or "void"
    if "hot" in export.flags:
        yield "FLATTEN"
    yield f"BELAY_EXPORT {function.returns} belay_gate_{function.name}({parameters})\n{{"
    yield "    struct call call;"
    if export.refusal:
        yield from (f"    (void){argument};" for argument in function.arguments)
    if function.variadic:
        yield f"    va_list rest;\n    va_start(rest, {function.arguments[-1]});"
    yield f"    aclError err = {begin};"
    yield from snapshot_hold(function)
    if function.returns in STATUS_TYPES:
        yield f"    if (!err)\n        err = {invoke};"
        result = "err"
    elif function.returns == "void":
        yield f"    if (!err)\n        {invoke};"
        result = ""
    else:
        refused = "err" if function.returns in ("int", "int32_t") else "0"
        yield f"    {function.returns} result = err ? {refused} : {invoke};"
        result = "result"
    if function.variadic:
        yield "    va_end(rest);"
    yield f"    call_end(&call, err);\n    return {result};\n}}\n"


def gates(exports: list[Export], hot: bool) -> Iterator[str]:
    chosen = {i: export for i, export in enumerate(exports) if ("hot" in export.flags) == hot}
    yield '#include <stdarg.h>\n\n#include "acl/gate.h"\n#include "acl/device/snapshot.h"'
    yield from sorted({f'#include "{export.prototype.header}"' for export in chosen.values()})
    if not hot:
        yield from call_table(exports)
    for index, export in chosen.items():
        yield from gate(index, export)


def call_table(exports: list[Export]) -> Iterator[str]:
    yield "\nconst struct call_info call_table[] = {"
    for export in exports:
        own = (flag for flag in export.flags if not flag.startswith(("refuse", "hot")))
        flags = [f"CALL_{flag.upper().replace('-', '_')}" for flag in own]
        if export.prototype.returns in STATUS_TYPES:
            flags.append("CALL_RETURNS_STATUS")
        yield f'    {{"{export.prototype.name}", {" | ".join(flags) or 0}}},'
    yield f"    {{0}},\n}};\nconst size_t call_count = {len(exports)};\n"


def jumps(library: str, exports: list[Export]) -> Iterator[str]:
    """A jump, unlike a call, leaves the program's own return address for the gate to see."""
    yield "#ifdef __aarch64__\n#define JUMP(to) b to\n#else\n#define JUMP(to) jmp to@PLT\n#endif"
    yield '.section .note.GNU-stack,"",%progbits\n.text'
    for name in (export.prototype.name for export in exports if library in export.libraries):
        yield f".p2align 3\n.globl {name}\n.type {name}, %function\n{name}:"
        yield f".cfi_startproc\nJUMP(belay_gate_{name})\n.cfi_endproc\n.size {name}, . - {name}"


def page(exports: list[Export]) -> Iterator[str]:
    yield "# Compatibility\n"
    yield "`tools/exports.py page` writes this page from the tables that define Belay's exports.\n"
    yield "Belay follows the interface of CANN 9.1. Nothing here was compared with an NPU."
    yield "A call that the selected chip lacks returns 207000, as it does on that chip.\n"
    yield "| Status | Meaning | Functions |\n|---|---|---|"
    counts = Counter(export.status for export in exports)
    meanings = [
        "Does its work, to the published behaviour",
        "Checks its arguments; a CPU has nothing to act on",
        "Fails with a message; never returns success",
    ]
    for (status, label), meaning in zip(STATUSES.items(), meanings):
        yield f"| {label} | {meaning} | {counts[status]} |"

    yield "\n## Functions"
    for family in dict.fromkeys(export.family for export in exports):
        yield f"\n### {family.replace('_', ' ').capitalize()}\n"
        yield "| Function | Status | Note |\n|---|---|---|"
        for export in (export for export in exports if export.family == family):
            yield f"| `{export.prototype.name}` | {STATUSES[export.status]} | {export.note} |"

    yield "\n## Choices\n"
    yield "Where the published material leaves hardware's behaviour open, Belay chooses as follows."
    for path in sorted((ROOT / "docs/choices").glob("*.md")):
        text = re.sub(r"\A#.*\n+", "", path.read_text("utf-8").strip())
        yield f"\n### {path.stem.replace('-', ' ').capitalize()}\n\n{text}"


def write_if_changed(path: Path, lines: Iterator[str]) -> None:
    text = "/* Generated by tools/exports.py. */\n" + "\n".join(lines) + "\n"
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")


def main(arguments: list[str]) -> None:
    if arguments == ["page"]:
        print("\n".join(page(read_exports())))
    elif len(arguments) > 2 and arguments[0] == "code":
        directory, libraries, exports = Path(arguments[1]), arguments[2:], read_exports()
        unknown = {library for export in exports for library in export.libraries} - set(libraries)
        if unknown:
            sys.exit(f"src/exports names libraries that are not built: {', '.join(unknown)}")
        directory.mkdir(parents=True, exist_ok=True)
        write_if_changed(directory / "gates.c", gates(exports, hot=False))
        write_if_changed(directory / "hot_gates.c", gates(exports, hot=True))
        for library in libraries:
            write_if_changed(directory / f"{library}.S", jumps(library, exports))
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
