"""How a language formats numbers, months, countries and languages."""

import re
from typing import NamedTuple

from babel import Locale, localedata
from babel.core import get_global
from babel.numbers import get_decimal_symbol, get_group_symbol

from wikidump.site import facts

NUMBER = re.compile(r"(?<![0-9.,])([0-9]++)(?:\.([0-9]++))?(?!,[0-9]{3})")


class LocaleFormat(NamedTuple):
    is_english: bool
    group_symbol: str
    decimal_symbol: str
    locale: Locale
    months: list[list[str]]  # the nominative first, the form that follows a day last

    @classmethod
    def from_language(cls, language: str) -> LocaleFormat:
        codes = facts.get_language_codes(language)
        known = (code for code in codes if code.isalpha() and localedata.exists(code))
        locale = Locale(next(known, "en"))
        group = get_group_symbol(locale).strip() or " "
        months = facts.get_month_names(language)
        return cls("en" in codes, group, get_decimal_symbol(locale), locale, months)

    def format_numbers(self, text: str) -> str:
        """Each number such as 1234.5 with this language's separators."""
        if len(text) <= 3 and "." not in text:  # most numbers need no separator
            return text
        return NUMBER.sub(self._format_number, text)

    def _format_number(self, number: re.Match[str]) -> str:
        whole, decimals = number.groups()
        ends = range(len(whole) % 3 or 3, len(whole) + 1, 3)
        grouped = self.group_symbol.join([whole[max(end - 3, 0) : end] for end in ends])
        return grouped + self.decimal_symbol + decimals if decimals else grouped

    def get_country_name(self, code: str) -> str:
        """The name of the country with this ISO 3166 code, of two letters or three."""
        short = get_global("territory_aliases").get(code, [code])[0]
        return str(self.locale.territories.get(short, code))

    def get_language_name(self, code: str) -> str | None:
        """The name of the language in a code such as `de`, or in a name such as `Lang-de`."""
        name = self.locale.languages.get(code.removeprefix("Lang-").replace("-", "_"))
        return str(name) if name else None

    def get_month_name(self, text: str, form: int = 0) -> str:
        """The name of the month with this number. Other text stays as it is."""
        if self.months and len(text) <= 2 and text.isdecimal() and 1 <= int(text) <= 12:
            return self.months[int(text) - 1][form]
        return text
