"""The files that a section displays or links to."""

import re
from collections.abc import Iterator

from wikidump.site.site import FILE, MEDIA
from wikidump.wikitext.page import Section

AUDIO_EXTENSIONS = (".ogg", ".oga", ".opus", ".mp3", ".wav", ".flac", ".mid", ".midi")
# An image's extension at the end of a template argument. The lookahead only speeds up the search.
EXTENSION_IN_ARGUMENT = re.compile(
    r"""\. (?=[abdgjpstwxABDGJPSTWX]) (?i: jpe?g|jpe|jps|a?png|svg|gif|tiff?|webp|bmp|xcf|djvu? )
    (?= \s*+ (?: \| | \}\} | \{\{! ) )""",
    re.VERBOSE,
)
REVERSED_FILE_NAME = re.compile(r"[^|=\[\]{}<>\n/]*+ (?=\s*+[|=])", re.VERBOSE)
MAX_FILE_NAME_LENGTH = 300


def find_images(section: Section) -> list[str]:
    """The distinct files in file links, galleries and template arguments, except audio."""
    names = [link.title.name for link in section.links if link.kind == "file"]
    if "{{" in section.text:
        names += _iter_argument_images(section)
    return [name for name in dict.fromkeys(names) if not name.lower().endswith(AUDIO_EXTENSIONS)]


def find_media_links(section: Section) -> list[str]:
    """The embedded files, and then those that `[[:File:...]]` and `[[Media:...]]` link to."""
    linked = [link for link in section.links if link.kind == "page"]
    return [link.title.name for link in section.links if link.kind == "file"] + [
        link.title.name for link in linked if link.title.namespace in (FILE, MEDIA)
    ]


def _iter_argument_images(section: Section) -> Iterator[str]:
    """File names as in `{{Infobox|image=Moon.jpg}}`, found by extension so no brace is parsed."""
    for extension in EXTENSION_IN_ARGUMENT.finditer(section.text):
        end = extension.end()
        preceding_text = section.text[max(0, end - MAX_FILE_NAME_LENGTH) : end]
        if name := REVERSED_FILE_NAME.match(preceding_text[::-1]):
            title = section.link_parser.parse_file_name(name[0][::-1].strip())
            if title and not title.name.startswith("."):
                yield title.name
