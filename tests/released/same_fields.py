"""usage: same_fields.py OLD NEW. A reader of the report OLD can read the report NEW."""

import json
import sys
from pathlib import Path


def check(old, new):
    assert old is None or new is None or type(old) is type(new), (old, new)
    if isinstance(old, dict):
        for key, value in old.items():
            check(value, new[key])
    if isinstance(old, list) and old:
        check(old[0], new[0])


old, new = (json.loads(Path(path).read_text().splitlines()[0]) for path in sys.argv[1:])
check(old, new)
assert all(old[key] == new[key] for key in ("version", "kind", "severity")), (old, new)
