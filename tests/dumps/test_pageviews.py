import bz2
import gzip
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.dump_builder import save
from tests.traffic_builder import parse_line_file
from wikidump.dumps.projects import parse_domain_code, resolve_project_domain
from wikidump.errors import WikidumpError

NEW_OR_CLOSED_LANGUAGES = "isv", "bol", "mag", "kai", "nyn", "ak", "qqq"
DAILY, MONTHLY, HOURLY = "20240201-user.bz2", "202401-automated.bz2", "20240301-000000.gz"


def read_columns(directory, name, text, *columns):
    path = save(directory / f"pageviews-{name}", text.encode(errors="surrogateescape"))
    return [tuple(map(row.get, columns)) for row in parse_line_file(path)]


def make_timestamp(*parts):
    return datetime(2024, *parts, tzinfo=UTC)


@pytest.mark.parametrize(
    ("code", "wiki", "access"),
    [
        ("en", "enwiki", "desktop"),
        ("en.m", "enwiki", "mobile"),
        ("simple.m", "simplewiki", "mobile"),
        ("fr.m.d", "frwiktionary", "mobile"),
        ("de.voy", "dewikivoyage", "desktop"),
        ("zh-min-nan.zero", "zh_min_nanwiki", "mobile"),
        ("be-tarask", "be_x_oldwiki", "desktop"),
        ("commons.m", "commonswiki", "desktop"),
        ("commons.m.m", "commonswiki", "mobile"),
        ("nl.m.m", "nlwikimedia", "mobile"),
        *((f"{code}.m", f"{code}wiki", "mobile") for code in NEW_OR_CLOSED_LANGUAGES),
        ("nl.m", "nlwiki", "mobile"),
        ("nyc.m", "nycwikimedia", "desktop"),
        ("nyc.m.m", "nycwikimedia", "mobile"),
        ("wikimania2017.m", "wikimania2017wiki", "desktop"),
        ("www.wd", "wikidatawiki", "desktop"),
        ("m.wd", "wikidatawiki", "mobile"),
        ("www.w", "mediawikiwiki", "desktop"),
        ("en.unheard", "en.unheard", "desktop"),
    ],
)
def test_domain_codes(code, wiki, access):
    assert parse_domain_code(code) == (wiki, access)


def test_project_domains():
    projects = "en.wikipedia", "de.m.wikibooks.org", "meta.wikimedia", "wikidata", "enwiki"
    wikis = "enwiki", "dewikibooks", "metawiki", "wikidatawiki", "enwiki"
    assert tuple(map(resolve_project_domain, projects)) == wikis


def test_every_real_site_resolves_to_its_database(shared):
    dump = gzip.decompress((shared / "data/sql/metawiki-20240401-sites.sql.gz").read_bytes())
    rows = re.findall(r"\(\d+,'(\w+)','mediawiki',.*?'gro\.(.*?)\.'", dump.decode())
    databases = {reversed_domain[::-1]: database for database, reversed_domain in rows}
    assert len(databases) > 1000
    assert {domain: resolve_project_domain(domain) for domain in databases} == databases
    for domain, database in databases.items():
        subdomain, _, family = domain.partition(".")
        if family == "wikipedia":
            assert parse_domain_code(f"{subdomain}.m") == (database, "mobile")
        elif family == "wikimedia":
            assert parse_domain_code(f"{subdomain}.m.m") == (database, "mobile")
            if f"{subdomain}.wikipedia" not in databases:
                assert parse_domain_code(f"{subdomain}.m") == (database, "desktop")


def test_hourly_file_name_gives_end_of_hour(tmp_path):
    text = 'en.m Rome 12 0\r\n\n"" Lost 1 0\nde \udcff 2 0'
    assert read_columns(
        tmp_path, HOURLY, text, "wiki", "title", "timestamp", "period_hours", "views"
    ) == [
        ("enwiki", "Rome", make_timestamp(2, 29, 23), 1, 12),
        (None, "Lost", make_timestamp(2, 29, 23), 1, 1),
        ("dewiki", "\ufffd", make_timestamp(2, 29, 23), 1, 2),
    ]


def test_quoted_titles(tmp_path):
    text = 'en "\\"Heroes\\"_(album)" 1 0\nen "Heroes" 1 0\nen A\\B 1 0\n'
    assert read_columns(tmp_path, HOURLY, text, "title") == [
        ('"Heroes"_(album)',),
        ('"Heroes"',),
        ("A\\B",),
    ]


def test_monthly_letters_are_days(tmp_path):
    text = "en.wikipedia Rome 5 desktop 10 A1Z2\\3_4\n"
    assert read_columns(tmp_path, MONTHLY, text, "timestamp", "period_hours", "views", "agent") == [
        (make_timestamp(1, day), 24, views, "automated")
        for day, views in [(1, 1), (26, 2), (28, 3), (31, 4)]
    ]


def test_views_without_hour_are_assigned_to_day(tmp_path):
    text = "en.wikipedia 1984 desktop 5 C2\nen.wikipedia Rome null mobile-app 4\n"
    assert read_columns(tmp_path, DAILY, text, "title", "timestamp", "period_hours", "views") == [
        ("1984", make_timestamp(2, 1, 2), 1, 2),
        ("1984", make_timestamp(2, 1), 24, 3),
        ("Rome", make_timestamp(2, 1), 24, 4),
    ]


def test_file_name_without_time_gives_null_timestamp(tmp_path):
    assert read_columns(tmp_path, "sample.txt", "en Rome 3 0\n", "timestamp", "views") == [
        (None, 3)
    ]


def test_empty_daily_file(tmp_path):
    assert read_columns(tmp_path, DAILY, "") == []


LINES = st.tuples(
    st.sampled_from(["Rome", "1984", "null", "desktop", "-", "Ünï:cödé", "A1"]),
    st.sampled_from(["", "null ", "31 "]),
    st.dictionaries(st.integers(0, 23), st.integers(1, 10**7), min_size=1),
)


@settings(max_examples=40)
@given(st.lists(LINES, min_size=1))
def test_daily_counts_are_expanded_to_hours(tmp_path, lines):
    text, expected = "", []
    for title, page_id, hours in lines:
        letters = "".join(f"{chr(65 + hour)}{views}" for hour, views in hours.items())
        text += f"it.wikiquote {title} {page_id}mobile-web {sum(hours.values())} {letters}\n"
        number = 31 if page_id == "31 " else None
        expected += [
            (title, number, make_timestamp(2, 1, hour), views) for hour, views in hours.items()
        ]
    assert (
        read_columns(tmp_path, DAILY, text, "title", "logged_page_id", "timestamp", "views")
        == expected
    )


@pytest.mark.parametrize("line", ["en.wikipedia Ro", "en.wikipedia Rome 5 desktop 1 Z1"])
def test_invalid_line_is_error(tmp_path, line):
    with pytest.raises(WikidumpError, match=f"{DAILY}, at byte .* not a count of page views"):
        read_columns(tmp_path, DAILY, f"en.wikipedia Rome 5 desktop 1 A1\n{line}")


def test_real_files_preserve_totals(shared):
    files = sorted(shared.glob("data/**/pageviews-*-user.bz2"))
    assert files
    for path in files:
        lines = bz2.decompress(path.read_bytes()).splitlines()
        assert sum(row["views"] for row in parse_line_file(path)) == sum(
            int(x.split()[-2]) for x in lines
        )
    sample = shared / "data/traffic/pageviews-sample.txt"
    views = [int(line.split()[-2]) for line in sample.read_bytes().splitlines() if line]
    assert [row["views"] for row in parse_line_file(sample)] == views
