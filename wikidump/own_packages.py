"""Importing our top-level `ingest` and `topics`, though the user has files of those names."""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

from wikidump.errors import WikidumpError

ROOT = Path(__file__).resolve().parents[1]
STAGE_PACKAGES = ("ingest", "topics")


def import_stage_packages() -> None:
    """Load both from beside `wikidump`; a script's directory would otherwise take precedence."""
    for name in STAGE_PACKAGES:
        if loaded := sys.modules.get(name):
            if Path(loaded.__file__ or "").resolve().parent != ROOT / name:
                raise WikidumpError(
                    f"This program has imported {loaded.__file__} as `{name}`, a name that "
                    "wikidump needs for its own package. Rename that file."
                )
        elif (spec := PathFinder.find_spec(name, [str(ROOT)])) and spec.loader:
            sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
