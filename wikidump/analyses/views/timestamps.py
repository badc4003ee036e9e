"""Parses timestamps as users write them, to UTC. An ambiguous value is an error."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cache, cached_property

import pyarrow as pa
import pyarrow.compute as pc
from dateutil.parser import parse

TIMESTAMP = pa.timestamp("us", "UTC")
USE_ISO = "Write timestamps as 2024-02-01 13:30:00"
INVALID = f"is not a date with a four-digit year, a valid time and a known time zone. {USE_ISO}"
# Arrow runs these two, so they are not verbose. Its cast reads `15-05` as an hour and an offset.
ISO_PREFIX = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:$|[T ][0-9]{2}:[0-9]{2})"
YEAR_LAST = r"^\s*(?P<first>\d\d?)[-/. ] ?(?P<second>\d\d?)[-/. ] ?\d{4}"
# As a Unix time, 20240201 followed by two, four or six digits would be after 2033.
BASIC_DATE = r"20\d\d [01]\d [0-3]\d (?= (?:\d\d){0,3} (?:\D|$) )"
UNIX_TIME = re.compile(
    rf"(?!{BASIC_DATE}) (\d{{9,10}}) (?: [.,](\d+) | ((?:\d\d\d){{1,3}}) )?", re.X
)
DATE = re.compile(
    rf"""{BASIC_DATE} | \d{{4}} -?W\d\d(?:-?\d)? | \d{{4}} (?: [-/.]\ ?\d\d? ){{2}}
    | (?: \d\d?[-/.\ ]\ ? ){{2}} \d{{4}}
    | \D* (?: \d\d? [^\d:]+ \d{{4}} | \d{{4}} [^\d:]+ \d\d? )  # a month's name""",
    re.VERBOSE | re.IGNORECASE,
)
CTIME = re.compile(r"(?P<date> \D+ \d\d? ) (?P<time> \s\d\d?:.* ) (?P<year> \s\d{4} )", re.VERBOSE)
# dateutil does not serve here: it reads `15-30-00` as 15:00, and GMT+2 as two hours behind UTC.
TIME_OF_DAY = re.compile(
    r"""(?: (?: (?: [T\s,_:-] | at )*+ (?P<hour> \d\d? )
        (?: (?P<separator> [-._](?=\d\d[-._]\d\d) | : | (?<=\d\d) )   # 15-30 may be 15:00 at UTC-30
            (?P<minute>\d\d) (?: (?P=separator) (?P<second> \d\d (?:[.,]\d+)? ) )?
          | (?! \s*- ) )
        \s* (?: (?P<meridiem>[ap]) \.?m\.? )? \s* (?:Z|UTC|GMT)? \s*
        (?: (?P<sign>[+-]) (?P<zone_hour> 0?\d | 1[0-4] ) (?: :? (?P<zone_minute>[0-5]\d) )?
            (?: \s+ \([\w ]+\) | \s+ UTC )? )? )
    | \s* (?:Z|UTC|GMT)? )""",
    re.VERBOSE | re.IGNORECASE,
)


class TimestampParser:
    """For one file. `column` has all its values, and is read only for the day/month order."""

    def __init__(self, column: Iterable[pa.Array]) -> None:
        self._column, self._parse_date = column, cache(self._parse_uncached_date)

    def parse(self, text: str) -> datetime:
        if unix := UNIX_TIME.fullmatch(text):
            return datetime.fromtimestamp(float(f"{unix[1]}.{unix[2] or unix[3] or 0}"[:17]), UTC)
        if ctime := CTIME.fullmatch(text):
            text = ctime["date"] + ctime["year"] + ctime["time"]
        if not (day := DATE.match(text)) or not (time := TIME_OF_DAY.fullmatch(text, day.end())):
            raise ValueError(INVALID)
        parsed_date, parts = self._parse_date(day[0]), time.groupdict("00")
        hour = int(parts["hour"])
        if time["meridiem"] and hour <= 12:
            hour = hour % 12 + 12 * (time["meridiem"] in "pP")
        clock = f"{hour:02}:{parts['minute']}:{parts['second']}"
        zone = f"{time['sign'] or '+'}{parts['zone_hour']:0>2}:{parts['zone_minute']}"
        with suppress(ValueError):
            return datetime.fromisoformat(f"{parsed_date}T{clock}{zone}")
        raise ValueError(INVALID)

    def _parse_uncached_date(self, text: str) -> date:
        numbers = re.match(YEAR_LAST, text)
        is_day_first = numbers and int(numbers[1]) != int(numbers[2]) and self._is_day_first(text)
        with suppress(ValueError):
            return date.fromisoformat(text)
        with suppress(ValueError, OverflowError):
            # dateutil takes a missing field from `default`, so two defaults reveal one.
            defaults = datetime(2000, 1, 1), datetime(2004, 3, 3)
            [parsed] = {parse(text, default=each, dayfirst=bool(is_day_first)) for each in defaults}
            return parsed.date()
        raise ValueError(INVALID)

    def _is_day_first(self, text: str) -> bool:
        if len(self._day_fields) == 1:
            return "first" in self._day_fields
        if not self._day_fields and "." in text:  # no locale puts the month first with dots
            return True
        problem = "is among dates in both orders" if self._day_fields else "is ambiguous"
        raise ValueError(f"{problem}: the day or the month could be first. {USE_ISO}")

    @cached_property
    def _day_fields(self) -> set[str]:
        """The groups of YEAR_LAST that exceed 12 in some date of the file."""
        names: set[str] = set()
        for values in self._column:
            dates = pc.extract_regex(values.cast(pa.string()), YEAR_LAST).drop_null()
            for name in "first", "second":
                names |= {name for text in dates.field(name).unique().to_pylist() if int(text) > 12}
        return names


def cast_timestamps(values: pa.Array) -> pa.Array | None:
    """The fast path, for a temporal type or ISO 8601 text. None for anything else."""
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        return values.cast(TIMESTAMP, safe=False)
    texts = values.cast(pa.string())
    if pc.all(pc.match_substring_regex(texts, ISO_PREFIX)).as_py():
        for iso_type in TIMESTAMP, pa.timestamp("us"):
            with suppress(pa.ArrowInvalid):
                texts.drop_null()[:1].cast(iso_type)  # failing on the whole array is slow
                return texts.cast(iso_type).cast(TIMESTAMP)
    return None
