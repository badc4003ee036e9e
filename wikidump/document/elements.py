"""How HTML and extension tags appear in plain text."""

import re

from wikidump.site.entities import decode_entities
from wikidump.wikitext import tags
from wikidump.wikitext.nodes import BREAK, GAP, LABEL_END, PREFIX_END
from wikidump.wikitext.tags import FORMULA, TAG, pair_tags, parse_attributes

HIDDEN_TAGS = {*tags.EXTENSION_TAGS, "rt", "rp"} - {*tags.FORMULA_TAGS, "nowiki", "pre", "poem"}
TAG_REPLACEMENTS = {
    **dict.fromkeys(["p", "blockquote", "hr", "h1", "h2", "h3", "h4", "h5", "h6"], "\n\n"),
    **dict.fromkeys(["br", "div", "center", "pre", "tr", "ul", "ol", "li", "dd", "dt"], BREAK),
    **dict.fromkeys(["td", "th"], " "),
}
DISPLAY_NONE = re.compile(r"(?:^|;) \s*+ display \s*+ : \s*+ none \b", re.VERBOSE | re.IGNORECASE)
VERSE_END = re.compile(rf"\n (?: [^\n{PREFIX_END}]*+ {PREFIX_END} )?", re.VERBOSE)
TEX_LAYOUT = re.compile(r"\\ (?: (?:display|text|script)style\b | (?<!\\\\)[,;!] )", re.VERBOSE)
DOUBLED_BRACE = re.compile(r"(&\#12[35];) (?=\1)", re.VERBOSE)  # as preprocessing escapes it

SCRIPT_CHARACTERS = "0123456789+-−–()"
SCRIPTS = {
    "sup": ("^", str.maketrans(SCRIPT_CHARACTERS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")),
    "sub": ("_", str.maketrans(SCRIPT_CHARACTERS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₍₎")),
}
# Other letters after a number are an ordinal's suffix or a unit, as in 1st, 2e and 5h.
EXPRESSION = re.compile(r"[−–-] | [^\[]*? [\d+−/] | [bcijknpqxyzαβγδθλμπ] $", re.VERBOSE)
MAX_DEPTH = 3  # of poems, superscripts and subscripts; the tags of deeper ones are only removed


def is_hidden(name: str, attributes: str) -> bool:
    """Whether an element displays no prose. Code is prose only if it is marked as inline."""
    if name in tags.CODE_TAGS:
        parsed = parse_attributes(attributes)
        return "inline" not in parsed and parsed.get("enclose") != "none"
    if name in HIDDEN_TAGS:
        return True
    style = parse_attributes(attributes).get("style", "") if ":" in attributes else ""
    return bool(style and DISPLAY_NONE.search(style))


def replace_tags(text: str, depth: int = 0) -> str:
    """Replace each tag, and each element that is not ordinary text, with what it displays."""
    if "<" not in text:
        return text
    text = FORMULA.sub(_render_formula, text)
    closing_tags: dict[str, dict[int, re.Match[str]]] = {}  # by name, then by opening offset
    pieces: list[str] = []
    position, base = 0, ""
    while tag := TAG.search(text, position):
        name, preceding_text = tag["name"].lower(), text[position : tag.start()]
        base = preceding_text.rstrip(LABEL_END)[-1:] or base
        replacement, position = TAG_REPLACEMENTS.get(name, ""), tag.end()
        is_dropped = is_hidden(name, tag["attributes"])
        if is_dropped or (depth < MAX_DEPTH and (name in SCRIPTS or name == "poem")):
            if name not in closing_tags:
                closing_tags[name] = pair_tags(text, name)
            if closing := closing_tags[name].get(tag.start()):
                content, position = text[position : closing.start()], closing.end()
                replacement = GAP if is_dropped else _render_element(name, content, base, depth)
        pieces += preceding_text, replacement
    return "".join(pieces) + text[position:]


def _render_formula(formula: re.Match[str]) -> str:
    """TeX without layout commands. It reads `} }` as `}}`, which would resemble a template."""
    tex = TEX_LAYOUT.sub(" ", formula[2].replace("&#10;", " ")).strip()
    return DOUBLED_BRACE.sub(r"\1 ", tex) if ";&#12" in tex else tex


def _render_element(name: str, content: str, base: str, depth: int) -> str:
    """A poem, or a superscript or subscript of the character `base`.

    An integer becomes `10³` and an expression `10^(0.5)`, so that neither joins a number.
    """
    content = replace_tags(content, depth + 1)
    if name == "poem":
        return BREAK + VERSE_END.sub(BREAK, content) + BREAK
    operator, table = SCRIPTS[name]
    decoded = decode_entities(content)
    if not decoded.strip(SCRIPT_CHARACTERS):
        return decoded.translate(table)
    return f"{operator}({content})" if base.isdecimal() and EXPRESSION.match(decoded) else content
