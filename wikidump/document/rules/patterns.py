"""The language in which a rule states what a template displays, such as `{1}[ ({2|name})]`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from wikidump.document.rules.locale_format import LocaleFormat
from wikidump.wikitext.braces import Arguments
from wikidump.wikitext.nodes import GAP

OPTIONAL_SEGMENT = re.compile(r"\[ ([^\[\]]*+) \]", re.VERBOSE)
FIELD = re.compile(r"\{ ([^{}]*+) \}", re.VERBOSE)
SINGLE_NEWLINE = re.compile(r"(?<!\n) \n (?!\n)", re.VERBOSE)
IGNORE_REST = "{...}"
NUMBER = re.compile(r"[-−]? \d [\d.,]*+", re.VERBOSE)
ROMAN_NUMERALS = (
    *((1000, "M"), (900, "CM"), (500, "D"), (400, "CD"), (100, "C"), (90, "XC"), (50, "L")),
    *((40, "XL"), (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I")),
)


def get_positional_values(arguments: Arguments) -> list[str]:
    """The trimmed values of the keys 1, 2, 3 and so on."""
    values: list[str] = []
    while (value := arguments.get(str(len(values) + 1))) is not None:
        values.append(value.strip())
    return values


def _format_roman(_: LocaleFormat, text: str) -> str:
    if not (text.isdecimal() and len(text) <= 4):
        return text
    remainder, numeral = int(text), ""
    for value, letters in ROMAN_NUMERALS:
        count, remainder = divmod(remainder, value)
        numeral += letters * count
    return numeral


def _format_ordinal(_: LocaleFormat, text: str) -> str:
    suffix = {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th")
    return text + ("th" if text[-2:-1] == "1" else suffix)


FILTERS: dict[str, Callable[[LocaleFormat, str], str | None]] = {
    "number": LocaleFormat.format_numbers,
    "month": LocaleFormat.get_month_name,
    "of-month": lambda locale, text: locale.get_month_name(text, -1),
    "day": lambda _, text: text.lstrip("0"),
    "ordinal": _format_ordinal,
    "ordinal-fr": lambda _, text: text + ("er" if text in ("1", "I") else "e"),
    "roman": _format_roman,
    "upper": lambda _, text: text.upper(),
    "lower": lambda _, text: text.lower(),
    "capital": lambda _, text: text[0].upper() + text[1:],
    "sup": lambda _, text: f"<sup>{text}</sup>",
    "sub": lambda _, text: f"<sub>{text}</sub>",
    "country": LocaleFormat.get_country_name,
    "language": LocaleFormat.get_language_name,
    "hide": lambda _, text: "",
}


class Field(NamedTuple):
    keys: tuple[str, ...]
    filter: str
    separator: str | None = None  # for `{*}`, which joins all positional arguments

    def fill(self, arguments: Arguments, locale: LocaleFormat) -> str | None:
        if self.separator is not None:
            return self.separator.join(filter(None, get_positional_values(arguments))) or None
        for key in self.keys:
            if key == "-1":
                value = next(filter(None, reversed(get_positional_values(arguments))), "")
            else:
                value = arguments.get(key, "").strip()
            if value.strip(GAP):
                return FILTERS[self.filter](locale, value) if self.filter else value
        return None


class Pattern:
    """Raises ValueError, with the remedy, if `text` is not a valid pattern."""

    def __init__(self, text: str, is_strict: bool) -> None:
        self._is_strict = is_strict and IGNORE_REST not in text
        text = SINGLE_NEWLINE.sub("<br>", text.replace(IGNORE_REST, ""))
        # The segments at odd indexes are optional.
        self._segments = [_parse_segment(segment) for segment in OPTIONAL_SEGMENT.split(text)]
        fields = [part for parts in self._segments for part in parts if isinstance(part, Field)]
        self._keys = {key for field in fields for key in field.keys}
        self._has_number = any(field.filter == "number" for field in fields)
        positions = (int(key) for key in self._keys if key.isdecimal())
        self._max_position = float("inf") if "-1" in self._keys else max(positions, default=0)

    def __call__(self, arguments: Arguments, locale: LocaleFormat) -> str:
        """The wikitext to display, or an empty string if this pattern does not apply."""
        if self._is_strict and self._omits_content(arguments):
            return ""
        output = ""
        for index, parts in enumerate(self._segments):
            segment = _fill_segment(parts, arguments, locale)
            if segment is None and index % 2 == 0:
                return ""
            output += segment or ""
        return output

    def _omits_content(self, arguments: Arguments) -> bool:
        """Whether it leaves out a later positional argument, or one more number of a quantity."""
        for key in arguments.keys() - self._keys - {"#name", "#title"}:
            value = arguments[key].strip(" \n" + GAP)
            if key.isdecimal() and len(key) < 10:
                if value and int(key) > self._max_position:
                    return True
            elif self._has_number and NUMBER.fullmatch(value):
                return True
        return False


def _fill_segment(
    parts: list[str | Field], arguments: Arguments, locale: LocaleFormat
) -> str | None:
    output = ""
    for part in parts:
        text = part if isinstance(part, str) else part.fill(arguments, locale)
        if text is None:
            return None
        # An argument that starts with punctuation replaces the space before it.
        output = text if output == " " and text.startswith((", ", ". ")) else output + text
    return output


def _parse_segment(segment: str) -> list[str | Field]:
    pieces = FIELD.split(segment)
    if bracket := re.search(r"[\[\]{}]", "".join(pieces[::2])):
        raise ValueError(
            f"{bracket[0]} is unpaired or nested. Pair it, or escape it as &#{ord(bracket[0])};"
        )
    return [_parse_field(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _parse_field(text: str) -> Field:
    if text.startswith("*"):
        return Field(("-1",), "", text[1:])
    names, _, filter_name = text.partition(":")
    keys = tuple(key.strip() for key in names.split("|"))
    if not all(keys):
        raise ValueError(f"{{{text}}} names no argument. Write one, as in {{1}} or {{1|text}}")
    if filter_name and filter_name not in FILTERS:
        raise ValueError(f"unknown filter {filter_name!r}. Use one of {', '.join(FILTERS)}")
    return Field(keys, filter_name)
