"""The root element and `<siteinfo>` at the start of an XML dump."""

import re

from lxml import etree

from wikidump.dumps.projects import resolve_project_domain
from wikidump.dumps.xml_scanner import remove_sections
from wikidump.errors import make_corruption_error
from wikidump.site.site import Site

ROOT_TAG = re.compile(rb"<mediawiki[\s>]")
HEADER_END = re.compile(rb"<page[\s/>] | </mediawiki[\s>] | (?<=</siteinfo>)", re.VERBOSE)
# Before this schema, a page's namespace and a redirect's target are only in its title and text.
FIRST_SCHEMA_WITH_NS = (0, 6)
HOST = re.compile(r"\w+:// (?:[^/@]*@)? ([^/:?\#]*)", re.VERBOSE)


def has_root_tag(head: bytes) -> bool:
    """Whether the first bytes of a file are those of an XML dump."""
    return head.lstrip().startswith(b"<") and bool(ROOT_TAG.search(remove_sections(head), 0, 4096))


class XmlHeader:
    def __init__(self, uri: str, head: bytes) -> None:
        self._root = _parse_header(uri, remove_sections(head))
        version = tuple(map(int, re.findall("[0-9]{1,9}", self._root.get("version", ""))))
        self.has_legacy_schema = bool(version) and version < FIRST_SCHEMA_WITH_NS
        self.dbname = self._get_text("dbname")
        self.base_url = self._get_text("base")
        self.language = self._root.get("{http://www.w3.org/XML/1998/namespace}lang")

    @property
    def identity(self) -> dict[str, str | None]:
        """The values that all parts of one dump share."""
        return {
            "dbname": self.dbname,
            "site": derive_wiki_from_url(self.base_url),
            "sitename": self._get_text("sitename"),
            "language": self.language,
            "schema version": self._root.get("version"),
        }

    def create_site(self, wiki: str) -> Site:
        default = Site.from_wiki_name(wiki)
        language, case = self.language or default.language, self._get_text("case")
        namespaces = {
            int(key): element
            for element in self._root.iterfind("{*}siteinfo/{*}namespaces/{*}namespace")
            if re.fullmatch("-?[0-9]+", key := element.get("key", ""))
        }
        if not namespaces:
            return Site(wiki, language, self.base_url, case_sensitive=default.case_sensitive)
        names = {key: element.text or "" for key, element in namespaces.items()}
        sensitive = [key for key in names if namespaces[key].get("case", case) == "case-sensitive"]
        return Site(wiki, language, self.base_url, names, tuple(sensitive))

    def _get_text(self, name: str) -> str | None:
        return self._root.findtext(f"{{*}}siteinfo/{{*}}{name}", "").strip() or None


def _parse_header(uri: str, head: bytes) -> etree._Element:
    root = ROOT_TAG.search(head)
    if not root or not (end := HEADER_END.search(head, root.start())):
        raise make_corruption_error(uri, 0, "its header is truncated or too long")
    if b"<!DOCTYPE" in head[: root.start()]:
        problem = "it has a DOCTYPE, whose entities could expand without limit"
        raise make_corruption_error(uri, 0, problem, "No MediaWiki dump has one: remove it.")
    try:
        return etree.fromstring(head[root.start() : end.start()] + b"</mediawiki>")
    except etree.XMLSyntaxError as error:
        problem = f"its header is not well-formed XML ({error.msg})"
        raise make_corruption_error(uri, 0, problem) from error


def derive_wiki_from_url(url: str | None) -> str | None:
    """Returns `frwiki` for https://fr.wikipedia.org/..., and the host name for any other site."""
    host = match[1].lower() if (match := HOST.match(url or "")) else ""
    wiki = resolve_project_domain(host) if host.endswith(".org") else host
    return re.sub(r"[^a-z0-9]+", "_", wiki) or None
