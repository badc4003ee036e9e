"""{{convert}}: a measurement and its equivalent, rounded as English Wikipedia rounds it."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from math import floor, log10
from typing import NamedTuple

from wikidump.document.rules.locale_format import LocaleFormat
from wikidump.document.rules.patterns import get_positional_values
from wikidump.document.rules.units import Unit, find_unit
from wikidump.wikitext.braces import Arguments

AMOUNT = re.compile(
    r"""(?P<sign> [-−] )? \+?
    (?: (?: (?P<whole> [0-9]{1,9} ) [-+] )?
        (?P<numerator> [0-9]{1,9} ) //? (?P<denominator> [1-9][0-9]{0,8} )
      | (?=\.?[0-9]) (?P<digits> [0-9]{0,20} ) (?: \. (?P<decimals> [0-9]{0,20} ) )? )""",
    re.VERBOSE,
)
PRECISION = re.compile(r"-?[0-9]")
WRITTEN_RANGE = re.compile(r"([0-9.,]++)(-|–)([0-9.,]++)")
# The connector of two amounts in the measurement, and in its equivalent.
CONNECTORS = {
    **dict.fromkeys(["-", "–", "&ndash;"], ("–", "–")),
    **{word: (f" {word} ",) * 2 for word in ("to", "and", "or", "by", "×", "±")},
    **{f"{word}(-)": (f" {word} ", "–") for word in ("to", "and")},
    "x": (" by ", " × "),
    "+/-": (" ± ", " ± "),
    ",": (", ", ", "),
}
SUBUNITS = {("ft", "in"), ("st", "lb"), ("lb", "oz"), ("mi", "yd"), ("mi", "chain"), ("yd", "ft")}
MAX_VALUES = 16
EPSILON = 1e-14  # keeps the logarithm of an exact power of ten from rounding down
ROUNDING = Context(prec=200, rounding=ROUND_HALF_UP)


class Amount(NamedTuple):
    text: str  # empty for a sum such as 6 ft 2 in
    value: float
    precision: int  # decimal places; negative for the zeros that end a whole number


def render_conversion(options: Arguments, locale: LocaleFormat) -> str:
    """An unknown amount or unit is displayed as written, with no equivalent."""
    values = list(filter(None, get_positional_values(options)))[:MAX_VALUES]
    if values and (written := WRITTEN_RANGE.fullmatch(values[0])):
        values[:1] = written.groups()
    end = 1
    while end + 2 < len(values) and values[end] in CONNECTORS:
        end += 2
    amounts = [amount for text in values[:end:2] if (amount := _parse_amount(text))]
    connectors = [CONNECTORS[word] for word in values[1:end:2]]
    unit = find_unit(values[end]) if end < len(values) else None
    if unit is None or len(amounts) <= len(connectors):
        return locale.format_numbers(" ".join(values[: end + 1]))
    rest = values[end + 1 :]
    is_spelled_out = _choose_unit_names(options, unit) if locale.is_english else (False, False)

    def format_measurement(numbers: list[str], unit: Unit, side: int) -> str:
        """`side` is 0 for the original measurement, and 1 for an equivalent."""
        pairs = zip(["", *(connector[side] for connector in connectors)], numbers, strict=True)
        amount = locale.format_numbers("".join(map("".join, pairs)))
        has_name = is_spelled_out[side] or (locale.is_english and not unit.symbol)
        return _append_unit(amount, unit, has_name, options)

    original = format_measurement([amount.text for amount in amounts], unit, 0)
    if end == 1 and len(rest) > 1 and (values[1], rest[1]) in SUBUNITS:
        part, subunit = _parse_amount(rest[0]), find_unit(rest[1])
        if part and subunit:
            original += " " + format_measurement([part.text], subunit, 0)
            total = unit.convert(subunit, amounts[0].value) + part.value
            default = unit.default if rest[1] == "in" else subunit.default
            amounts = [Amount("", total, max(part.precision, 0))]
            unit, rest = subunit._replace(default=default), rest[2:]
    codes = rest[0] if rest and not PRECISION.fullmatch(rest[0]) else unit.default
    precision = next((int(text) for text in rest[:3] if PRECISION.fullmatch(text)), None)
    results = []
    for code in [codes] if find_unit(codes) else codes.replace("+", " ").split()[:4]:
        if code == "ftin" and unit.kind == "length":
            results.append("–".join(_format_feet_and_inches(amount, unit) for amount in amounts))
        elif (target := find_unit(code)) and target.kind == unit.kind:
            numbers = _convert_amounts(amounts, unit, target, precision, options)
            if options.get("disp") in ("number", "output number only"):
                return locale.format_numbers("–".join(numbers))
            results.append(format_measurement(numbers, target, 1))
    return _join_measurements(original, results, options) if results else original


def _parse_amount(text: str) -> Amount | None:
    if not (amount := AMOUNT.fullmatch(text.replace(",", ""))):
        return None
    sign, whole, numerator, denominator, digits, decimals = amount.groups("")
    if numerator:
        value = int(whole or 0) + int(numerator) / int(denominator)
        text = f"{whole} {numerator}⁄{denominator}".strip()
        precision = max(1, floor(log10(int(denominator)) + 0.7))
    else:
        text = f"{digits or 0}.{decimals}".rstrip(".")
        value = float(text)
        precision = len(decimals) or (len(digits.rstrip("0")) - len(digits) if value else 0)
    return Amount("−" + text, -value, precision) if sign else Amount(text, value, precision)


def _convert_amounts(
    amounts: list[Amount], unit: Unit, target: Unit, precision: int | None, options: Arguments
) -> list[str]:
    values = [unit.convert(target, amount.value) for amount in amounts]
    if precision is None and (figures := options.get("sigfig", "")) in list("123456789"):
        extra_digits = int(figures) - 1
        return [_format_rounded(value, extra_digits - _get_magnitude(value)) for value in values]
    if precision is None and (step := options.get("round")) in ("5", "10", "25", "50"):
        return [_format_rounded(floor(value / int(step) + 0.5) * int(step), 0) for value in values]
    if precision is None:
        precision = max(_get_default_precision(amount, unit, target) for amount in amounts)
    return [_format_rounded(value, precision) for value in values]


def _get_default_precision(amount: Amount, unit: Unit, target: Unit) -> int:
    """As precise as the amount, but at least two figures, or three of a temperature in kelvins."""
    if unit.kind == "temperature":
        return max(amount.precision, 2 - _get_magnitude((amount.value - unit.zero) * unit.scale))
    if not amount.value:
        return 0
    ratio = target.scale / unit.scale
    if target.symbol in ("ft", "lb") and amount.value.is_integer():
        ratio = 1 / unit.scale  # whole metres give whole feet, and whole kilograms whole pounds
    elif not amount.text and unit.symbol == "in":
        ratio = 100 * target.scale  # feet and inches give whole centimetres
    comparable = floor(amount.precision + log10(2 * ratio) + EPSILON)
    return max(comparable, 1 - _get_magnitude(unit.convert(target, amount.value)))


def _get_magnitude(value: float) -> int:
    return floor(log10(abs(value)) + EPSILON) if value else 0


def _format_rounded(value: float, precision: int) -> str:
    rounded = ROUNDING.quantize(Decimal(f"{value:.14g}"), Decimal(f"1e{-precision}"))
    return f"{rounded:zf}".replace("-", "−")


def _format_feet_and_inches(amount: Amount, unit: Unit) -> str:
    feet, inches = divmod(round(abs(amount.value) * unit.scale / 0.0254), 12)
    return f"{'−' if amount.value < 0 else ''}{feet} ft {inches} in"


def _is_flipped(options: Arguments) -> bool:
    return "flip" in (options.get("order"), options.get("disp")) and options.get("order") != "out"


def _choose_unit_names(options: Arguments, unit: Unit) -> tuple[bool, bool]:
    """Whether the original unit, and the target units, are spelled out. The names are English."""
    default = "on" if unit.kind.startswith("temperature") else "out"
    abbreviation = options.get("abbr") or ("off" if options.get("disp") == "or" else default)
    first, second = abbreviation in ("off", "out", "none"), abbreviation in ("off", "in", "none")
    return (second, first) if _is_flipped(options) else (first, second)


def _append_unit(amount: str, unit: Unit, has_name: bool, options: Arguments) -> str:
    amount = f"{amount} {unit.multiple}".rstrip()
    if not has_name:
        return amount + " " * (not unit.symbol.startswith("/")) + (unit.symbol or unit.singular)
    is_adjective = "on" in (options.get("adj"), options.get("sing")) or options.get("adj") == "mid"
    name = unit.singular if is_adjective or amount == "1" else unit.plural
    if options.get("sp") == "us":
        name = name.replace("metre", "meter").replace("litre", "liter")
    return f"{amount} {name}".replace(" ", "-") if is_adjective else f"{amount} {name}"


def _join_measurements(original: str, results: list[str], options: Arguments) -> str:
    display = options.get("disp", "")
    if display in ("out", "output only"):
        return "; ".join(results)
    if options.get("order") != "out":
        results.insert(int(_is_flipped(options)), original)
    if len(results) == 1 or display in ("or", "comma"):
        return (" or " if display == "or" else ", ").join(results)
    opening, closing = ("&#91;", "&#93;") if display == "sqbr" else ("(", ")")
    return f"{results[0]} {opening}{'; '.join(results[1:])}{closing}"
