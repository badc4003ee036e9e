"""The join, against a simulated wiki that records each title's state at each tick."""

import csv
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.dump_builder import manifest_of, page, rows_of, save, xml_dump
from tests.traffic_builder import build_history_line
from wikidump import commands
from wikidump.analyses.views import as_of
from wikidump.errors import WikidumpError
from wikidump.options import IngestOptions, ViewsOptions

DAY = datetime(2024, 2, 1, tzinfo=UTC)
TICK, TICKS, HOUR = timedelta(minutes=30), 8, timedelta(hours=1)
TABLE = "views_by_revision"
REVISION_COLUMNS = "page_id", "revision_id", "revision_text_bytes", "revision_text_bytes_diff"
RESULT_COLUMNS = *REVISION_COLUMNS, "unmatched_reason"
TITLES = [(0, "A"), (1, "A"), (0, "B")]
# Within one second, the order in which the history's events are taken to happen.
ACTIONS = ["edit", "move", "delete", "restore"]
STEP = st.tuples(
    st.integers(1, TICKS - 2),
    st.sampled_from([0, 0, 0, 1, 1, 2, 3]),
    st.sampled_from(TITLES),
    st.sampled_from(TITLES),
)


class SimulatedWiki:
    """Applies the steps that MediaWiki would allow, and records each title's state by tick."""

    def __init__(self, case, steps):
        self.case, self.lines, self.states = case, [], []
        self.pages, self.archive, self.revision_id = {}, {}, 1000 * case
        empty_reasons, previous_keys = {}, {}
        for tick in range(TICKS):
            self.time, self.moved = DAY + tick * TICK, set()
            for _, action, key, target in sorted(s for s in steps if s[0] == tick):
                getattr(self, ACTIONS[action])(key, target)
            now = {states[0]: key for key, states in self.pages.items()}
            empty_reasons |= {
                at: "moved" if id_ in now else "deleted" for id_, at in previous_keys.items()
            }
            self.states.append(empty_reasons | self.pages)
            previous_keys = now

    def format_title(self, key):
        return f"{key[1]}_{self.case}"

    def log(self, action, key, page_id, revision=()):
        title = self.format_title(key)
        self.lines.append(build_history_line(action, self.time, page_id, title, key[0], revision))

    def edit(self, key, _):
        self.revision_id += 1
        page_id, _, old_size, _ = self.pages.get(key, (self.revision_id, 0, 0, 0))
        size = self.revision_id * 37 % 101
        self.pages[key] = page_id, self.revision_id, size, size - old_size
        self.log("edit", key, page_id, self.pages[key][1:])

    def move(self, key, target):
        if key in self.pages and key != target and self.pages[key][0] not in self.moved:
            self.delete(target, None)
            self.archive.pop(target, None)
            self.pages[target] = self.pages.pop(key)
            self.moved.add(self.pages[target][0])
            self.log("move", target, self.pages[target][0])
            if self.revision_id % 2:  # it leaves a redirect
                self.edit(key, None)

    def delete(self, key, _):
        if key in self.pages:
            self.archive[key] = self.pages.pop(key)
            self.log("delete", key, self.archive[key][0])

    def restore(self, key, _):
        if key in self.archive and key not in self.pages:
            self.pages[key] = self.archive.pop(key)
            self.log("restore", key, self.pages[key][0])

    def get_expected_result(self, key, tick):
        default_reason = "before_first_revision" if key in self.states[-1] else "unknown_title"
        states = self.states[tick].get(key, default_reason)
        return (None,) * 4 + (states,) if isinstance(states, str) else (*states, None)

    def format_request(self, key):
        return "Talk:" * key[0] + self.format_title(key)


@pytest.fixture(scope="module")
def wikis():
    """Generated first and joined together, since a Spark job for each would take minutes."""
    examples = []

    @settings(max_examples=200)
    @given(st.lists(STEP, min_size=4, max_size=16))
    def draw(steps):
        examples.append(SimulatedWiki(len(examples) + 1, steps))

    draw()
    return examples


def ingest_files(directory, engine, files):
    paths = [save(directory / "in" / name, content) for name, content in files.items()]
    commands.ingest(paths, str(directory / "out"), IngestOptions(), engine)
    return str(directory / "out")


def build_history_files(wikis):
    lines = [line for wiki in wikis for line in wiki.lines]
    return {"2024-02.enwiki.all-time.tsv.bz2": b"".join(reversed(lines))}


def write_events(directory, rows):
    with (directory / "events.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("wiki", "title", "timestamp", "a.b `c`"), *rows])
    return str(directory / "events.csv")


def test_events_match_the_simulated_revisions(wikis, tmp_path, engine, monkeypatch):
    out = ingest_files(tmp_path, engine, build_history_files(wikis))
    busiest = max(wikis, key=lambda wiki: len(wiki.lines))
    cases = [
        (
            "enwiki",
            wiki.format_request(key),
            DAY + tick * TICK + delay,
            wiki.get_expected_result(key, tick),
        )
        for wiki in [*wikis, *[busiest] * 100]
        for key in TITLES
        for tick in range(TICKS)
        for delay in (timedelta(0), TICK - timedelta(microseconds=1))
    ]
    cases += [
        (wiki, title, time, (None,) * 4 + (reason,))
        for wiki, title, time, reason in [
            ("enwiki", "Special:Search", DAY, "special_page"),
            ("enwiki", "A|B", DAY, "invalid_title"),
            ("enwiki", "", DAY, "no_title"),
            ("enwiki", "A_1", "", "no_timestamp"),
            ("dewiki", "A_1", DAY, "no_history"),
            ("", "A_1", DAY, "no_history"),
        ]
    ]
    events = write_events(tmp_path, [(*case[:3], n) for n, case in enumerate(cases)])
    found, find = [], as_of.find_skewed_keys
    monkeypatch.setattr(as_of, "MIN_SKEWED_VIEWS", 300)
    monkeypatch.setattr(
        as_of, "find_skewed_keys", lambda v, n, _: found.append(find(v, n, 99)) or found[0]
    )

    manifests = commands.views(out, ViewsOptions(events=events), engine).manifests

    assert len(found[0]) == len(TITLES) and min(found[0].values()) > 1
    rows = sorted(
        (int(n), tuple(rest)) for n, *rest in rows_of(out, TABLE, "a.b `c`", *RESULT_COLUMNS)
    )
    assert rows == [(n, case[3]) for n, case in enumerate(cases)]
    reasons = Counter(case[3][-1] for case in cases)
    assert {"moved", "deleted", "unknown_title", "before_first_revision"} < reasons.keys()
    assert manifests[0].details["matched"] == reasons.pop(None)
    assert manifests[0].details["unmatched"] | manifests[1].details["unmatched"] == reasons
    again = commands.views(out, ViewsOptions(events=events), engine)
    assert again.unchanged == {manifest.id for manifest in manifests}


def test_counts_are_deduplicated_and_matched_at_period_start(wikis, tmp_path, engine):
    requests = [(wiki, key) for wiki in wikis for key in TITLES]
    daily = "".join(
        f"en.wikipedia {w.format_request(p)} null desktop 10 A1B2C3D4\n" for w, p in requests
    )
    files = build_history_files(wikis) | {
        "pageviews-20240201-user.bz2": f"{daily}de.wikipedia A 1 desktop 7 A7\n".encode(),
        "pageviews-20240201-010000.gz": b"en A_1 1 0\n",  # within the daily file
        "pageviews-202402-user.bz2": b"en.wikipedia - null desktop 11 A5B6\n",  # the 1st is too
    }
    out = ingest_files(tmp_path, engine, files)

    commands.views(out, ViewsOptions(wikis="enwiki"), engine)

    expected = {("-", DAY + 24 * HOUR, 6): (None,) * 4 + ("no_title",)}
    changed = set()
    for wiki, key in requests:
        for hour in range(4):
            view = wiki.format_request(key), DAY + hour * HOUR, hour + 1
            expected[view] = wiki.get_expected_result(key, 2 * hour)
            changed |= (
                {view} if expected[view] != wiki.get_expected_result(key, 2 * hour + 1) else set()
            )
    rows = rows_of(out, TABLE, "title", "timestamp", "views", *RESULT_COLUMNS, "edited_in_period")
    assert len(rows) == len(expected)
    assert {row[:3]: row[3:-1] for row in rows} == expected
    flagged = {row[:3] for row in rows if row[-1]}
    # A page that is deleted and restored within a second has an event, and looks the same.
    restored = {
        (wiki.format_request(key), DAY + hour * HOUR, hour + 1)
        for wiki, key in requests
        for hour in range(4)
        if build_history_line(
            "restore",
            DAY + hour * HOUR + TICK,
            wiki.get_expected_result(key, 2 * hour)[0],
            wiki.format_title(key),
            key[0],
        )
        in wiki.lines
    }
    assert flagged == changed | restored
    dropped = manifest_of(out, TABLE)["rows_dropped"]
    assert dropped == {"of_unselected_wikis": 1, "counted_in_another_file": 2}


def test_xml_history_and_deletions_without_a_page_id(tmp_path, engine):
    def build_stub(number, parent, hour, size):
        parent = f"<parentid>{parent}</parentid>" if parent else ""
        time = f"<timestamp>2024-02-01T0{hour}:00:00Z</timestamp>"
        return f'<revision><id>{number}</id>{parent}{time}<text bytes="{size}" id="1" /></revision>'

    pages = [
        page(
            1,
            "Old town",
            revisions=[
                build_stub(11, 0, 1, 50),
                build_stub(13, 12, 2, 45),
                build_stub(12, 11, 2, 70),
            ],
        ),
        page(2, "Talk:Old town", ns=1, revisions=[build_stub(21, 20, 1, 9)]),
    ]
    history = build_history_line("edit", DAY, 5, "Gone", 0, (50, 8, 8))
    history += build_history_line("delete", DAY + HOUR, None, "Gone")
    history += build_history_line("edit", DAY + 2 * HOUR, 0, "Gone", 0, (51, 3, 3))
    files = {
        "testwiki-20240301-stub-meta-history.xml": xml_dump(pages),
        "2024-02.enwiki.2024-02.tsv": history,
    }
    out = ingest_files(tmp_path, engine, files)
    cases = [
        ("testwiki", "old town", 0, (None, None, None, None, "before_first_revision")),
        ("testwiki", "Old_town", 1, (1, 11, 50, 50, None)),
        ("testwiki", "Old town", 2, (1, 13, 45, -25, None)),
        ("testwiki", "talk:old town", 3, (2, 21, 9, None, None)),
        ("enwiki", "Gone", 0, (5, 50, 8, 8, None)),
        ("enwiki", "Gone", 1, (None, None, None, None, "deleted")),
        ("enwiki", "Gone", 2, (None, 51, 3, 3, None)),
    ]
    rows = [(wiki, title, DAY + hour * HOUR, n) for n, (wiki, title, hour, _) in enumerate(cases)]

    manifests = commands.views(
        out, ViewsOptions(events=write_events(tmp_path, rows)), engine
    ).manifests

    assert [row[1:] for row in rows_of(out, TABLE, "a.b `c`", *RESULT_COLUMNS)] == [
        c[3] for c in cases
    ]
    assert {m.wiki: m.details["after_history"] for m in manifests} == {"testwiki": 1, "enwiki": 0}
    with pytest.raises(WikidumpError, match=r"pageviews-.*download testwiki --for views --days"):
        commands.views(out, ViewsOptions(), engine)
    with pytest.raises(WikidumpError, match=r"furwiki\.\*\.tsv.*download furwiki --for views"):
        commands.views(out, ViewsOptions(wikis="furwiki"), engine)


def test_the_worked_example_in_the_manual(tmp_path, engine):
    manual = (Path(__file__).parents[2] / "docs/views.md").read_text()
    example = manual.partition("## A worked example")[2].partition("\n## ")[0]
    history, views = (
        [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]
        for table in example.split("\n\n")
        if table.startswith("|")
    )
    lines, sizes = b"", Counter()
    for time, action, page_id, title, number, size in history:
        revision = (number, size, int(size) - sizes[page_id]) if number else ()
        sizes[page_id] = int(size or sizes[page_id])
        timestamp = datetime.fromisoformat(f"2024-02-01 {time}")
        lines += build_history_line(action, timestamp, page_id, title, 0, revision)
    out = ingest_files(tmp_path, engine, {"history.tsv": lines})
    events = write_events(tmp_path, [("enwiki", *view[:2], n) for n, view in enumerate(views)])

    commands.views(out, ViewsOptions(events=events), engine)

    rows = rows_of(out, TABLE, "a.b `c`", *RESULT_COLUMNS)
    assert [[str(value or "") for value in row[1:]] for row in rows] == [v[2:] for v in views]
