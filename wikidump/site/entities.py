"""HTML character references. MediaWiki decodes one only if it ends with a semicolon."""

import re
from functools import lru_cache
from html.entities import html5

REFERENCE = re.compile(r"& ( [A-Za-z0-9]++ | רלמ | رلم | \#[0-9]++ | \#[xX][0-9A-Fa-f]++ ) ;", re.X)
# MediaWiki also accepts `&rlm;` spelled in Hebrew and in Arabic letters.
NAMED_REFERENCES = {**html5, "רלמ;": "\u200f", "رلم;": "\u200f"}


def decode_entities(text: str) -> str:
    """Unknown names stay as written, and an invalid code point becomes U+FFFD."""
    if "&" not in text:
        return text
    pieces = REFERENCE.split(text)
    pieces[1::2] = map(_decode_reference, pieces[1::2])
    return "".join(pieces)


@lru_cache(maxsize=1024)
def _decode_reference(name: str) -> str:
    if name[0] != "#":
        return NAMED_REFERENCES.get(name + ";", f"&{name};")
    digits = name.lstrip("#xX0")
    code_point = int(digits, 16 if name[1] in "xX" else 10) if 0 < len(digits) < 8 else 0
    is_valid = (
        0x20 <= code_point <= 0x7E
        or code_point in (0x9, 0xA)
        or 0xA0 <= code_point <= 0xD7FF
        or 0xE000 <= code_point <= 0xFFFD
        or 0x10000 <= code_point <= 0x10FFFF
    )
    return chr(code_point) if is_valid else "\ufffd"
