"""The sets of articles that get statistics of their own."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from wikidump import storage
from wikidump.errors import UsageError
from wikidump.lists.pages import PAGE_COLUMNS
from wikidump.lists.user_list import UserList

ALL, LINKED = "all articles", "with external links"
NAMED_FILE = re.compile(r"(?P<name> [^=/]+ ) = (?P<path> .+ )", re.VERBOSE)


def read_populations(arguments: Sequence[str]) -> dict[str, UserList]:
    """From the values of --pages. A list that is given no name takes its file's."""
    lists: dict[str, UserList] = {}
    for argument in arguments:
        named = NAMED_FILE.fullmatch(argument)
        if named and not storage.get_entry(storage.normalize_uri(argument)):
            name, path = named["name"].strip(), named["path"]
        else:
            name, path = PurePosixPath(argument).stem, argument
        if name in lists or name == ALL or name.endswith(LINKED):
            raise UsageError(
                f"--pages {argument}: the name {name!r} is taken. Give another, as NAME={path}."
            )
        lists[name] = UserList("--pages", path, PAGE_COLUMNS)
    return lists
