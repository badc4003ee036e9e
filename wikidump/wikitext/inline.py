"""Inline markup, in text whose templates have been expanded or removed.

As in MediaWiki, each phase rewrites one construct and leaves control characters for later phases.
"""

import re

from wikidump.site.character_sets import compile_scanner
from wikidump.site.facts import get_language_codes
from wikidump.wikitext.links import INVISIBLE_KINDS, SIMPLE_LINK_LABEL, LinkParser, get_label
from wikidump.wikitext.nodes import GAP, LABEL_END, LABEL_START, LINK_START
from wikidump.wikitext.quotes import remove_quotes
from wikidump.wikitext.urls import BRACKETED_URL

MARKUP_IN_TARGET = re.compile(f"[<>{{}}{GAP}]")
# Behaviour switches of extensions that only wikis outside Wikimedia install.
THIRD_PARTY_SWITCHES = ("NOWYSIWYG", "NOCACHE", "NOTITLE", "NOFACTBOX", "SHOWFACTBOX", "NOGLOSSARY")
# Languages that MediaWiki converts between scripts. In the others, `-{ }-` is text.
CONVERTED_LANGUAGE = re.compile("ban|crh|gan|iu|kk|ku|mni|sh|shi|sr|tg|tly|uz|wuu|zgh|zh")
CONVERSION_RULE = re.compile(
    r"""-\{ (?: (?P<flags> [A-Za-z;\- ]*+ ) \| )?
    (?P<content> (?: [^{}] | \{[^{}]*+\}(?!-) )*+ ) \}-""",
    re.VERBOSE,
)
VARIANT_CODE = re.compile(r"(?:^|;) \s*+ [a-z]{2,3} (?:-[A-Za-z]{2,4})? \s*+ :", re.VERBOSE)


class InlineParser:
    def __init__(self, link_parser: LinkParser) -> None:
        self._link_parser = link_parser
        self._simple_link = compile_scanner(SIMPLE_LINK_LABEL)
        self._link = re.compile(rf"\[\[ {link_parser.general_pattern}", re.VERBOSE)
        site = link_parser.titles.site
        self._has_variants = CONVERTED_LANGUAGE.fullmatch(get_language_codes(site.language)[-1])
        words = site.magic_words.values()
        aliases = [alias for group in words for alias in group if alias.startswith(("__", "＿＿"))]
        aliases += (f"__{name}__" for name in THIRD_PARTY_SWITCHES)
        self._switch = re.compile(f"[_＿][_＿](?i:{'|'.join(re.escape(a[2:]) for a in aliases)})")

    def select_variants(self, text: str) -> str:
        """Replace each `-{zh-hans:软件;zh-hant:軟體}-`, two levels deep, with its first variant."""
        for _ in range(2 if self._has_variants else 0):
            text = CONVERSION_RULE.sub(_select_variant, text)
        return text

    def replace_markup(self, text: str, marks_links: bool = False) -> str:
        """Remove behaviour switches and emphasis, and replace links with their labels.

        With `marks_links`, a label is between LINK_START, the target, LABEL_START and LABEL_END.
        """
        if ("_" in text and "__" in text) or "＿" in text:
            text = self._switch.sub("", text)
        # Quotes end a link trail, so an empty tag takes their place.
        text = remove_quotes(text.replace("]]''", "]]<nowiki/>''") if marks_links else text)
        if "[" in text and not marks_links:  # the fast path
            text = "".join(filter(None, self._simple_link.split(text)))
        if "[" in text:
            text = self._replace_links(text, marks_links)
            text = BRACKETED_URL.sub(lambda link: link["label"] or GAP, text)
        return text

    def _replace_links(self, text: str, marks_links: bool) -> str:
        pieces: list[str] = []
        position = 0
        while match := self._link.search(text, position):
            before, position = text[position : match.start()], match.end()
            target, label, trail = match.groups()
            link = self._link_parser.build_link(match) if ":" in target else None
            if link and link.kind in INVISIBLE_KINDS:
                pieces += before, GAP
                position = link.end
            elif trail is None:
                pieces += before, match[0]
            elif not link and label and target.rstrip().endswith(":"):  # a file without a name
                pieces += before, GAP
            else:
                prefix = self._link_parser.find_prefix(before)
                label = prefix + get_label(target, label) + trail
                label = _mark_link(target, label) if marks_links else label
                pieces += before.removesuffix(prefix), label
        return "".join(pieces) + text[position:]


def _select_variant(rule: re.Match[str]) -> str:
    flags, content = rule.groups("")
    if not {"H", "T", "-"}.isdisjoint(flags.replace(" ", "").split(";")):
        return ""  # it defines a conversion or the title, and displays nothing
    if "R" in flags or not VARIANT_CODE.match(content):
        return content
    return VARIANT_CODE.split(content, 2)[1].strip().removesuffix(";")


def _mark_link(target: str, label: str) -> str:
    words = label.strip(" " + GAP)
    if not words or MARKUP_IN_TARGET.search(target):
        return label
    before, _, after = label.partition(words)
    return f"{before}{LINK_START}{target}{LABEL_START}{words}{LABEL_END}{after}"
