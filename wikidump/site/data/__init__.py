"""Word lists. A file opens with `#` lines that credit its source; each other line is a key, a tab
and a JSON value, so that one language can be read without parsing the rest."""

import json
from pathlib import Path
from typing import Any

DIRECTORY = Path(__file__).parent


def read_record(file: str, *keys: str) -> Any:
    """The value of the first of `keys` that the file has, or None."""
    content = (DIRECTORY / file).read_bytes()
    for key in keys:
        opening = b"\n%b\t" % key.encode(errors="replace")
        if (start := content.find(opening)) >= 0:
            start += len(opening)
            return json.loads(content[start : content.index(b"\n", start)])
    return None
