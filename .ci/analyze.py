#!/usr/bin/env python3
"""Run a compiler's type check, or clang-tidy, over source files, with the flags of the build.

usage: analyze.py BUILD gcc|clang|tidy FILE...
"""
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILERS = {"gcc": ("gcc", "g++"), "clang": ("clang", "clang++")}
# For what the build itself does not compile: examples, fuzz targets and the tests' own programs.
SEARCH_PATH = ["include", "include/ascendc", "src", "tests", "bench"]


def flags_of_build(build: Path) -> dict[Path, list[str]]:
    """The flags that decide a file's meaning. The rest only make code, and some suit one compiler."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = [
            word
            for before, word in zip(words, words[1:])
            if word.startswith(("-D", "-I", "-std=", "-m", "-isystem")) or before == "-isystem"
        ]
    return flags


def command(tool: str, file: Path, known: dict[Path, list[str]]) -> list[str]:
    is_cpp = file.suffix != ".c"
    standard = "-std=gnu++17" if is_cpp else "-std=gnu17"
    fallback = [standard, "-D_GNU_SOURCE", *(f"-I{ROOT / part}" for part in SEARCH_PATH)]
    flags = known.get(file.resolve(), fallback)
    if tool == "tidy":
        return ["clang-tidy", "--quiet", str(file), "--", *flags]
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-Werror"]
    return [COMPILERS[tool][is_cpp], *strict, *flags, str(file)]


def passes(words: list[str]) -> bool:
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    build, tool, *files = sys.argv[1:]
    known = flags_of_build(Path(build))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, (command(tool, Path(file), known) for file in files)))
    print(f"{tool}: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
