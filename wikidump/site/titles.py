"""The title grammar: from a link's target to the title that MediaWiki's database stores."""

import re
from unicodedata import is_normalized, normalize
from urllib.parse import unquote

from msgspec import Struct

from wikidump.site import facts
from wikidump.site.entities import decode_entities
from wikidump.site.site import FILE, MAIN, MEDIA, Site

SPACES = r"\u00a0\u1680\u180e\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
DIRECTION_MARKS = r"\u200e\u200f\u202a-\u202e"
FORBIDDEN = r"<>\[\]|{}\x00-\x1f\x7f\ud800-\udfff\ufffd"
MAX_TITLE_BYTES = 255
# Longer than any title with its prefix. NFC takes quadratic time on a run of combining marks.
MAX_NORMALIZED_LENGTH = 400
DOTTED_I_LANGUAGES = frozenset(["tr", "az", "kaa"])

SPACE_RUN = re.compile(f"[ _{SPACES}]+")
UNUSUAL_SPACE = re.compile(f"[{SPACES}{DIRECTION_MARKS}]")
DIRECTION_MARK = re.compile(f"[{DIRECTION_MARKS}]")
ILLEGAL_SEQUENCE = re.compile(
    rf"""
    [{FORBIDDEN}] | ~~~
    | %[0-9A-Fa-f]{{2}} | &[A-Za-z0-9\x80-\U0010ffff]++;   # would be decoded a second time
    | (?:^|/)\.\.?(?:/|$)                                  # browsers would resolve the path
    | ^:
    """,
    re.VERBOSE,
)
SUSPECT_CHARACTER = re.compile(f"[{FORBIDDEN}~%&/]")  # a much faster search than the above
URL_SCHEME = re.compile(
    r"""
    //
    | (?:ftps?|git|gopher|https?|ircs?|mms|nntp|redis|sftp|ssh|svn|telnet|worldwind)://
    | (?:bitcoin|geo|magnet|mailto|matrix|news|sips?|sms|tel|urn|xmpp):
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Nine titles in ten need only the rules on case and spaces. 63 characters never exceed 255 bytes.
SIMPLE_TITLE = rf"(?![ .])[^:\#%&~/_{SPACES}{DIRECTION_MARKS}{FORBIDDEN}]{{1,63}}+(?<![ ])"
SIMPLE_NAME = re.compile(SIMPLE_TITLE)


class Title(Struct, frozen=True, gc=False):
    namespace: int
    name: str  # with underscores and without a prefix; empty in `[[#here]]`
    fragment: str = ""
    interwiki: str = ""
    escaped: bool = False  # a leading colon makes a file, category or language an ordinary link


def normalize_underscores(text: str) -> str:
    """Replace each run of spaces of any kind with one underscore, and strip both ends."""
    text = text.replace(" ", "_")
    if "__" in text or UNUSUAL_SPACE.search(text):
        text = SPACE_RUN.sub("_", DIRECTION_MARK.sub("", text))
    return text.strip("_")


def capitalize_first(text: str) -> str:
    """Title case, not upper case, which would turn Georgian into another alphabet."""
    return text[:1].title() + text[1:]


class TitleParser:
    """One wiki's title rules."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._local_prefixes = facts.get_local_prefixes(site.wiki)
        self._capitals = {"ß": "ß"} | ({"i": "İ"} if site.language in DOTTED_I_LANGUAGES else {})

    def parse_link_target(self, target: str) -> Title | None:
        """The title in `[[target]]`, or None if MediaWiki would not make a link of it."""
        return None if URL_SCHEME.match(target.lstrip(" ")) else self.parse(unquote(target))

    def parse(self, text: str, namespace: int = MAIN) -> Title | None:
        """The title that `text` spells, in `namespace` unless its prefix names another."""
        prefix, colon, name = text.replace("_", " ").rpartition(":")
        number = self.site.namespaces.get(prefix.lower()) if colon else namespace
        if number is not None and SIMPLE_NAME.fullmatch(name):
            return self.parse_simple(name, number) or self._parse_any(text, namespace)
        return self._parse_any(text, namespace)

    def parse_simple(self, text: str, namespace: int = MAIN) -> Title | None:
        """The fast path of `parse`, for a match of SIMPLE_TITLE. None if it does not apply."""
        if "  " in text or not is_normalized("NFC", text):
            return None
        name = text.replace(" ", "_")
        is_capitalized = name[0].title() == name[0]
        return Title(namespace, name if is_capitalized else self._capitalize(name, namespace))

    def format_title(self, title: Title) -> str:
        """`title.name` after its interwiki prefix or the wiki's local name for its namespace."""
        if title.namespace == MAIN:
            return f"{title.interwiki}:{title.name}" if title.interwiki else title.name
        return f"{self.site.namespace_prefixes[title.namespace]}:{title.name}"

    def _parse_any(self, text: str, namespace: int) -> Title | None:
        text = decode_entities(text)
        text = normalize("NFC", text[:MAX_NORMALIZED_LENGTH]) + text[MAX_NORMALIZED_LENGTH:]
        rest = normalize_underscores(text)
        if "\ufffd" in rest:
            return None
        escaped = rest.startswith(":")
        if escaped:
            namespace, rest = MAIN, rest[1:].lstrip("_")
        namespace, interwiki, rest, has_local_prefix = self._split_prefix(rest, namespace)
        name, _, fragment = rest.partition("#")
        name = name.rstrip("_")
        is_suspect = SUSPECT_CHARACTER.search(name) or name.startswith((".", ":"))
        if (is_suspect and ILLEGAL_SEQUENCE.search(name)) or len(name.encode()) > MAX_TITLE_BYTES:
            return None
        if not name and not interwiki and (namespace != MAIN or "#" not in rest):
            return None
        if name and not interwiki:
            name = self._capitalize(name, namespace)
        return Title(namespace, name, fragment, interwiki, escaped or has_local_prefix)

    def _split_prefix(self, text: str, namespace: int) -> tuple[int, str, str, bool]:
        """The namespace, the interwiki prefix, the rest, and whether a local prefix was skipped."""
        start = 0
        while (colon := text.find(":", start)) > start:
            prefix = text[start:colon].rstrip("_").lower()
            after = colon + 1 + text.startswith("_", colon + 1)
            if prefix in self.site.namespaces:
                return self.site.namespaces[prefix], "", text[after:], start > 0
            if prefix in self._local_prefixes:
                start = after
            elif prefix in self.site.interwikis:
                return MAIN, prefix, text[after:].removeprefix(":"), start > 0
            else:
                break
        return namespace, "", text[start:], start > 0

    def _capitalize(self, name: str, namespace: int) -> str:
        if (FILE if namespace == MEDIA else namespace) in self.site.case_sensitive:
            return name
        capital = self._capitals.get(name[0])
        return capital + name[1:] if capital else capitalize_first(name)
