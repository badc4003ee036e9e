"""Templates whose output needs more than a pattern. Rules refer to these renderers by name."""

import re

from wikidump.document.rules.convert import render_conversion
from wikidump.document.rules.locale_format import LocaleFormat
from wikidump.document.rules.patterns import NUMBER, get_positional_values
from wikidump.wikitext.braces import Arguments
from wikidump.wikitext.nodes import GAP

DECIMAL = re.compile(r"[-+−]? [0-9]{1,3} (?:\.[0-9]*)?", re.VERBOSE)
CHARGE = re.compile(r"[0-9]*+ [-+−]", re.VERBOSE)
ATOM_COUNT = re.compile(r"(?<=[A-Za-z)\]]) [0-9]+", re.VERBOSE)
UNIT_EXPONENT = re.compile(r"(?<=[^\W\d]) -?[1-4] $", re.VERBOSE)
# The keys of arguments that add a second number to a quantity, and the text before that number.
QUANTITY_CONNECTORS = {key: f" {key} " for key in ("à", "et", "ou", "×", "±")} | {"–": "–"}
# Arguments of {{IPAc-en}} that label a pronunciation, and those that are aliases of a symbol.
PHONEME_LABELS = {"lang": "", "pron": "", "local": "locally ", "also": "also "}
PHONEME_LABELS |= {code: f"{code.upper()}: " for code in ("US", "UK", "us", "uk", "CA", "AU")}
PHONEME_SYMBOLS = {"_": " ", ",_": ", ", "'": "ˈ", ",": "ˌ"}


def render_abbreviated_conversion(arguments: Arguments, locale: LocaleFormat) -> str:
    return render_conversion({"abbr": "on", **arguments}, locale)


def render_coordinates(arguments: Arguments, locale: LocaleFormat) -> str:
    if arguments.get("display") in ("title", "t"):
        return ""
    values = [value for value in get_positional_values(arguments)[:8] if value and ":" not in value]
    if len(values) == 2 and all(map(DECIMAL.fullmatch, values)):
        pairs = zip(values, ("NS", "EW"), strict=True)
        return " ".join(f"{text.lstrip('+-−')}°{sides[text[0] in '-−']}" for text, sides in pairs)
    output, symbols = "", "°′″"
    for value in values:
        if value.isalpha():
            output, symbols = f"{output}{value} ", "°′″"
        else:
            output, symbols = output + value + symbols[:1], symbols[1:]
    return output.strip()


def render_formula(arguments: Arguments, locale: LocaleFormat) -> str:
    """A chemical formula, in one argument or with each count and charge in its own."""
    values = get_positional_values(arguments)
    parts = [f"<sup>{value}</sup>" if CHARGE.fullmatch(value) else value for value in values]
    return ATOM_COUNT.sub(r"<sub>\g<0></sub>", "".join(parts))


def render_phonemes(arguments: Arguments, locale: LocaleFormat) -> str:
    values = get_positional_values(arguments)
    labels = "".join(PHONEME_LABELS.get(value, "") for value in values)
    symbols = (PHONEME_SYMBOLS.get(value, value) for value in values if value not in PHONEME_LABELS)
    return f"{labels}/{''.join(symbols)}/" if values else ""


def render_quantity(arguments: Arguments, locale: LocaleFormat) -> str:
    """A number or a range, then units that may each have an exponent: `{{unité|9.8|m||s|-2}}`."""
    output, *units = get_positional_values(arguments) or [""]
    for key, value in arguments.items():
        if key in QUANTITY_CONNECTORS and value:
            output += QUANTITY_CONNECTORS[key] + value
        elif not key.isdecimal() and key not in ("e", "#title") and NUMBER.fullmatch(value):
            return ""  # an unknown argument has a part of the quantity
    output = locale.format_numbers(output)
    if exponent := arguments.get("e"):
        output += f" × 10<sup>{exponent}</sup>"
    for index, unit in enumerate(units):
        if index % 2 and units[index - 1] and DECIMAL.fullmatch(unit):
            output += f"<sup>{unit}</sup>"
        elif unit:
            output += " " + UNIT_EXPONENT.sub(r"<sup>\g<0></sup>", locale.format_numbers(unit))
    return output.strip()


def render_if(arguments: Arguments, locale: LocaleFormat) -> str:
    return arguments.get("1" if arguments.get("0", "").strip(GAP + " \n") else "2", "").strip()


def render_if_equal(arguments: Arguments, locale: LocaleFormat) -> str:
    is_equal = arguments.get("0", "").strip() == arguments.get("1", "").strip()
    return arguments.get("2" if is_equal else "3", "").strip()


RENDERERS = {
    "convert": render_conversion,
    "convert-abbreviated": render_abbreviated_conversion,
    "coordinates": render_coordinates,
    "formula": render_formula,
    "phonemes": render_phonemes,
    "quantity": render_quantity,
    "if": render_if,
    "if-equal": render_if_equal,
}
