"""Values as users type or paste them. A ValueError's message completes "'the value' ..."."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from wikidump.dumps.projects import parse_domain_code, resolve_project_domain
from wikidump.options import parse_wiki_name
from wikidump.site import facts
from wikidump.site.site import MAIN, Site
from wikidump.site.titles import Title, TitleParser

SPREADSHEET_INTEGER = re.compile(
    r"""(?P<digits> [0-9]{1,18}
        | [0-9]{1,3} (?P<separator>[,.'\ \u00a0\u202f]) [0-9]{3} (?:(?P=separator)[0-9]{3}){0,4} )
    (?: [.,]0{1,2} )?""",
    re.VERBOSE,
)
QID = re.compile(r"(?: \S*[/:] )? [Qq]? (?P<number> [1-9][0-9]* )", re.VERBOSE)
URL_START = re.compile(r"(?:https?:)?// | (?P<host> [\w.-]+\.org ) /w", re.VERBOSE | re.IGNORECASE)
ARTICLE_PATH = re.compile(r"^/ (?: wiki | zh-\w+ | sr-\w+ | (?:\w+/)?index\.php ) /", re.VERBOSE)
WIKILINK = re.compile(r"\[\[ :? (?P<target> [^|]* ) (?: \|.* )? \]\]", re.VERBOSE)
HOST = re.compile(r"(?:https?://)? (?P<host> [a-z0-9-]+ (?:\.[a-z0-9-]+)+ ) (?:/.*)?", re.VERBOSE)


class PageUrl(NamedTuple):
    host: str  # of the desktop site
    title: str  # empty if the URL has an id instead
    section: str | None
    query: dict[str, str]

    def has_host_of(self, site: Site) -> bool:
        return bool(re.search(rf"//{re.escape(self.host)}[:/]", site.base or ""))


def parse_integer(text: str) -> int:
    """Also as a spreadsheet displays it: 1,234 or 1234.0."""
    if not (match := SPREADSHEET_INTEGER.fullmatch(text)):
        raise ValueError("is not a non-negative integer")
    return int(re.sub(r"\D", "", match["digits"]))


def parse_qid(text: str) -> str:
    if not (match := QID.fullmatch(text)):
        raise ValueError("is not a QID, such as Q42")
    return f"Q{match['number']}"


def parse_wiki(text: str) -> str:
    """The database name for `enwiki`, `en.wikipedia.org` or `en`."""
    name = text.lower().rstrip(".")
    if name.partition(".")[0] in facts.get_language_prefixes() and "wik" not in name:
        return parse_domain_code(name)[0]
    match = HOST.fullmatch(name)
    try:
        return parse_wiki_name(
            resolve_project_domain(match["host"] if match else name).replace(".", "_")
        )
    except ValueError:
        raise ValueError("is not a wiki, such as enwiki or en.wikipedia.org") from None


def parse_url(text: str) -> PageUrl | None:
    """None if `text` does not start like a URL. The parts are percent-decoded."""
    if not (start := URL_START.match(text)):
        return None
    try:
        url = urlsplit(f"//{text}" if start["host"] else text)
    except ValueError as error:
        raise ValueError(f"is not a valid URL ({error})") from None
    if not url.hostname:
        raise ValueError("is not a valid URL (it has no host)")
    query = dict(parse_qsl(url.query))
    path, has_title = ARTICLE_PATH.subn("", url.path)
    if not has_title and query.keys() & {"curid", "oldid"}:
        path = ""
    host = url.hostname.replace(".m.", ".")
    section = unquote(url.fragment) if "#" in text else None
    return PageUrl(host, query.get("title") or unquote(path), section, query)


def strip_wikilink(text: str) -> str:
    return link["target"] if (link := WIKILINK.fullmatch(text)) else text


def parse_title(text: str, parser: TitleParser, namespace: int = MAIN) -> Title | None:
    """A title, a wikilink or a page's URL. None if MediaWiki would reject the title."""
    text = text.strip()
    url = parse_url(text)
    return parser.parse(unquote(url.title if url else strip_wikilink(text)), namespace)
