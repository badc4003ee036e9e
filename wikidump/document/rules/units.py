"""Units of measurement, by the codes that {{convert}} uses."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

MULTIPLES = {"e3": (1e3, "thousand"), "e6": (1e6, "million"), "e9": (1e9, "billion")}
MULTIPLES["e12"] = (1e12, "trillion")


class Unit(NamedTuple):
    kind: str
    scale: float  # in the kind's base unit
    symbol: str
    singular: str
    plural: str
    default: str  # the codes that it converts to when none is given
    zero: float = 0  # a temperature scale's reading at absolute zero
    multiple: str = ""

    def convert(self, other: Unit, value: float) -> float:
        return (value - self.zero) * self.scale / other.scale + other.zero


def find_unit(code: str) -> Unit | None:
    units = _load_units()
    if code in units:
        return units[code]
    for prefix, (factor, word) in MULTIPLES.items():
        if code.startswith(prefix) and (unit := units.get(code[len(prefix) :])):
            return unit._replace(scale=unit.scale * factor, multiple=word)
    return None


@cache
def _load_units() -> dict[str, Unit]:
    kinds = tomllib.loads((Path(__file__).parent / "units.toml").read_text("utf-8"))
    units: dict[str, Unit] = {}
    for kind, entries in kinds.items():
        for codes, (scale, symbol, names, *rest) in entries.items():
            singular, _, plural = names.partition("|")
            unit = Unit(kind, scale, symbol, singular, plural or singular + "s", *rest)
            units |= dict.fromkeys(codes.split("|"), unit)
    return units
