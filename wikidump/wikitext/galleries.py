"""Galleries and image maps, rewritten as the equivalent file links and wikilinks."""

import re

from wikidump.wikitext.nodes import GALLERY_MARKER
from wikidump.wikitext.tags import parse_attributes

INVALID_FILE_NAME = re.compile(r"[\[\]<>] | ^\s*+$", re.VERBOSE)


def rewrite_gallery(attributes: str, content: str) -> str:
    """Each line of `content` is a file name, then options and a caption after a pipe."""
    caption = parse_attributes(attributes).get("caption", "") if "[[" in attributes else ""
    links = (_build_file_link(line) for line in content.split("\n") if line.strip())
    return " ".join([*caption.replace("<", "&lt;").split(), *links])


def rewrite_image_map(content: str) -> str:
    """The first line of `content` is a file, and each other line a shape followed by a link."""
    lines = [line for line in map(str.strip, content.split("\n")) if line[:1] not in ("", "#")]
    areas = (line[line.index("[[") :] for line in lines[1:] if "[[" in line)
    return " ".join([*map(_build_file_link, lines[:1]), *areas])


def _build_file_link(line: str) -> str:
    name, _, options = line.partition("|")
    # MediaWiki skips a line whose file name is invalid, including its caption.
    return (
        "" if INVALID_FILE_NAME.search(name) else f"[[{GALLERY_MARKER}{name.strip()}|{options} ]]"
    )
