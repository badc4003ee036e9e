"""Recognise titles that are only a date or a number, which say nothing of a section's subject."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.dates import tokenize_pattern

from wikidump.site import facts
from wikidump.site.data import read_record
from wikidump.site.titles import capitalize_first

FORM_TOKEN = re.compile(r"\{ \w+ \} | .", re.VERBOSE)
# CLDR's placeholder for an untranslated month name.
UNNAMED_MONTH = re.compile(r"M \d\d", re.VERBOSE)
AFFIX_KEYS = ("before", "after")
OPERATORS = {"(": "(?:", ")": ")", "|": "|", "?": "?"}
DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F])


@cache
def get_date_or_number_pattern(language: str) -> str:
    """An unanchored pattern that matches all of `1980s`, but not of `Apollo_11`.

    Python, Java and RE2 interpret it identically.
    """
    codes = facts.get_language_codes(language)
    locale = _find_locale(codes[-1])
    listed = read_record("dates.tsv", *codes)
    rules = listed or read_record("dates.tsv", "other")
    months = _get_month_names(language, locale)
    if not listed:
        # Where the wiki's convention is known, case distinguishes the day `9 de julio` from a town.
        months |= {form for name in months for form in (name.lower(), name.title())}
    fields = _build_number_fields(facts.get_native_digits(language)) | {
        "{month}": _join_literals(months),
        "{Month}": _join_literals(months | set(map(capitalize_first, months))),
    }

    def translate_forms(forms: Iterable[str]) -> list[str]:
        return [_translate_form(form, fields) for form in forms]

    dates = translate_forms([*read_record("dates.tsv", "all")["forms"], *rules["forms"]])
    dates += _iter_cldr_patterns(locale, fields) if locale else translate_forms(["{Month} {day}"])
    qualifiers = [_escape_literal(f" ({word})") for word in rules.get("qualifiers", ())]
    before, after = (_make_optional(translate_forms(rules.get(key, ()))) for key in AFFIX_KEYS)
    titles = [before + _join_alternatives(dates) + after + _make_optional(qualifiers)]
    if locale and "ambiguous" in rules:
        titles.append(_join_literals(_get_standalone_names(locale) - set(rules["ambiguous"])))
    return _join_alternatives(titles)


def _find_locale(code: str) -> Locale | None:
    try:
        locale = Locale.parse(code)
    except UnknownLocaleError, ValueError:
        return None
    return None if UNNAMED_MONTH.fullmatch(locale.months["format"]["wide"][1]) else locale


def _get_month_names(language: str, locale: Locale | None) -> set[str]:
    names = {name for forms in facts.get_month_names(language) for name in forms}
    if locale:
        for context in ("format", "stand-alone"):
            names.update(locale.months[context]["wide"].values())
    # Catalan's d’abril is titled with a plain apostrophe.
    names |= {name.replace("’", "'") for name in names}
    # Untranslated wikis show English names.
    return names or _get_month_names("en", None)


def _get_standalone_names(locale: Locale) -> set[str]:
    """Nominatives only: in Russian the genitive of March is a woman's name."""
    tables = (locale.months["stand-alone"]["wide"], locale.days["stand-alone"]["wide"])
    names = (name for table in tables for name in table.values())
    return {capitalize_first(name.replace("ʼ", "'")) for name in names}


def _build_number_fields(native_digits: str) -> dict[str, str]:
    def build_class(first: int, last: int) -> str:
        return f"[{'0123456789'[first : last + 1]}{native_digits[first : last + 1]}]"

    zero, one, lead, any_ = map(build_class, (0, 1, 1, 0), (0, 1, 9, 9), strict=True)
    # No number has a leading zero, which keeps 007 a topic.
    return {
        "{n}": f"(?:{zero}|{lead}{any_}*|{lead}{any_}{{0,2}}(?:[,._]{zero}{{3}})+)",
        "{year}": f"{lead}{any_}{{0,3}}",
        "{full_year}": f"{lead}{any_}{{2,3}}",
        "{decade}": f"(?:{lead}{any_}{{0,2}})?{zero}",
        "{small}": f"{lead}{any_}?",
        "{day}": f"(?:{lead}|{build_class(1, 2)}{any_}|{build_class(3, 3)}{build_class(0, 1)})",
        "{month_number}": f"(?:{lead}|{one}{build_class(0, 2)})",
        "{roman}": "(?:X{0,3}(?:IX|IV|VI{0,3}|I{1,3})|X{1,3})",
    }


def _translate_form(form: str, fields: dict[str, str]) -> str:
    meanings = OPERATORS | fields
    return FORM_TOKEN.sub(lambda token: meanings.get(token[0]) or _escape_literal(token[0]), form)


def _iter_cldr_patterns(locale: Locale, fields: dict[str, str]) -> Iterator[str]:
    """The language's day of the year, month of a year and full date."""
    short_formats = map(locale.datetime_skeletons.get, ["MMMMd", "yMMMM"])
    for date_format in [*short_formats, locale.date_formats["long"]]:
        parts: list[str] = []
        has_words = False
        for _kind, value in tokenize_pattern(date_format.pattern) if date_format else ():
            if isinstance(value, str):
                parts.append(_escape_literal(value))
                has_words |= any(map(str.isalpha, value))
            elif value[0] in "ML" and value[1] > 2:
                parts.append(fields["{month}" if parts else "{Month}"])
                has_words = True
            elif field := {"d": "{day}", "y": "{full_year}", "M": "{month_number}"}.get(value[0]):
                parts.append(fields[field])
        # A format of digits alone would also match 9/11 and 3.14.
        if has_words:
            yield "".join(parts)


def _escape_literal(text: str) -> str:
    return re.escape(re.sub(r"\s", "_", text.translate(DIRECTION_MARKS)))


def _join_alternatives(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(dict.fromkeys(patterns))})"


def _join_literals(texts: Iterable[str]) -> str:
    return _join_alternatives(map(_escape_literal, sorted(texts)))


def _make_optional(patterns: list[str]) -> str:
    return f"{_join_alternatives(patterns)}?" if patterns else ""
