"""Holds a JSON report to the Python program that it is about.

usage: match_findings.py PROGRAM REPORT

A function whose docstring is `kind: words` must have exactly one finding, of that kind and with
those words, which shows each of its lines that ends in `# shown`. Nothing else may be found.
"""

import ast
import json
import sys
from pathlib import Path

program, report = map(Path, sys.argv[1:])
source = program.read_text("utf-8")
marked = {n for n, text in enumerate(source.splitlines(), 1) if text.endswith("# shown")}
findings = [json.loads(line) for line in report.read_text("utf-8").splitlines()]
cases = [
    node
    for node in ast.parse(source).body
    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node)
]


def lines_in(finding, function):
    return {
        frame["line"]
        for stack in finding["stacks"]
        for frame in stack["frames"]
        if frame["function"] == function and (frame["file"] or "").endswith(str(program))
    }


for case in cases:
    kind, words = ast.get_docstring(case).split(": ")
    wanted = marked & set(range(case.lineno, case.end_lineno + 1))
    own = [finding for finding in findings if lines_in(finding, case.name) & wanted]
    assert [finding["kind"] for finding in own] == [kind], (case.name, own)
    assert words in json.dumps(own[0]), (case.name, own)
    assert wanted <= lines_in(own[0], case.name), (case.name, lines_in(own[0], case.name))
assert cases and len(findings) == len(cases), [finding["message"] for finding in findings]
