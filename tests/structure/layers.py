"""Holds the runtime's objects to the order of layers that docs/architecture.md gives.

usage: layers.py SOURCE OBJECTS

OBJECTS is a tree that has src/FILE.o for the sources. Prints each use of a higher layer's symbol
or header.
"""

import re
import subprocess
import sys
from pathlib import Path

source, objects = map(Path, sys.argv[1:])
manual = (source / "docs/architecture.md").read_text()
layers = re.findall(r"^\| `src/([\w/]+)` \|", manual, re.MULTILINE)
faults = [
    f"the manual lists src/{name}, which is not there"
    for name in layers
    if not (source / "src" / name).is_dir()
]


def layer_of(file):
    """Its position in the table, of which the first row is the highest."""
    return next((i for i, name in enumerate(layers) if file.is_relative_to(name)), None)


def symbols(built, selection):
    """Pairs of a source and a name. One nm serves all, because it is slow to start."""
    sources = {str(path): file for file, path in built.items()}
    words = ["nm", "--portability", "--print-file-name", "--extern-only", selection, *sources]
    lines = (
        line.rpartition(": ") for line in subprocess.check_output(words, text=True).splitlines()
    )
    return [(sources[path], entry.split()[0]) for path, _, entry in lines]


files = [file.relative_to(source / "src") for file in source.glob("src/**/*") if file.is_file()]
faults += [f"src/{file} is in no layer of the manual" for file in files if layer_of(file) is None]
for file in (file for file in files if layer_of(file) is not None):
    for header in re.findall(
        r'^#include "(.*)"', (source / "src" / file).read_text(), re.MULTILINE
    ):
        if (source / "src" / header).exists() and layer_of(Path(header)) < layer_of(file):
            faults.append(f"{file} includes {header}, which is in a higher layer")

built = {file: objects / f"src/{file}.o" for file in files if layer_of(file) is not None}
built = {file: path for file, path in built.items() if path.exists()}
homes = {name: file for file, name in symbols(built, "--defined-only")}
for file, name in symbols(built, "--undefined-only"):
    if name in homes and layer_of(homes[name]) < layer_of(file):
        faults.append(f"{file} uses {name} of {homes[name]}, which is in a higher layer")

print(*faults, f"{len(built)} objects", sep="\n")
sys.exit(bool(faults) or not built)
