"""Resolves the lists of --exclude to the titles of files on Commons."""

from collections.abc import Sequence
from functools import partial

from wikidump.lists.pages import Keys, PageFinder, get_first_page
from wikidump.lists.user_list import ListMatches, UserList, require_matches
from wikidump.lists.values import SPREADSHEET_INTEGER, parse_integer, parse_title
from wikidump.site.site import FILE, MEDIA
from wikidump.site.titles import TitleParser

FILE_COLUMNS = {
    "page_id": ("pageid", "id", "curid"),
    "page_title": ("title", "file", "file_name", "filename", "image", "img_name", "name", "url"),
}


def resolve_exclude_lists(
    lists: Sequence[UserList], finder: PageFinder
) -> tuple[set[str], list[ListMatches]]:
    """The listed titles that are files in Commons' `page` table, and each list's match counts."""
    titles, matches = set[str](), []
    for user_list in lists:
        keys: dict[int, Keys] = {number: {} for number in user_list.line_numbers}
        keys |= user_list.parse_column("page_id", lambda text: {"page_id": parse_integer(text)})
        keys |= user_list.parse_column("page_title", partial(_parse_file_keys, finder.parser))
        candidates = finder.find_candidates(user_list, keys)
        files = {number: get_first_page(pages) for number, pages in candidates.items()}
        titles |= {file.page_title for file in files.values() if file}
        matches.append(user_list.count_matches(finder.site.wiki, files))
    require_matches(matches)
    return titles, matches


def _parse_file_keys(parser: TitleParser, text: str) -> Keys:
    if SPREADSHEET_INTEGER.fullmatch(text):  # not a name, which has an extension
        return {"page_id": parse_integer(text)}
    title = parse_title(text, parser, FILE)
    if not title or title.namespace not in (FILE, MEDIA) or "." not in title.name:
        raise ValueError("is not a file name, such as File:Example.jpg")
    # A file name has no slash, so what precedes one is the path of an upload URL.
    return {"page_title": title.name.rpartition("/")[2]}
