"""The directory of files that only save time. It can be deleted whenever no command is running."""

import os
from pathlib import Path


def get_cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "wikidump"
