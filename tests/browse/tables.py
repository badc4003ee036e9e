"""Warehouses written with Arrow alone, in row groups so small that every result spans several."""

from dataclasses import asdict, replace

import pyarrow as pa
import pyarrow.parquet as pq

from wikidump.progress import Progress
from wikidump.site.site import Site
from wikidump.store import schemas
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Draft, Writer

SCRIPT = "</script><script>document.title='hacked'</script><img src=x onerror=alert(1)>"
ESCAPE = "\x1b[2J\x9b31m\u202e"
ARTICLES = [
    "Sun",
    "Earth",
    "Moon",
    "Mars_(planet)",
    "Stub",
    "שמש",
    f"Odd{SCRIPT}{ESCAPE}",
    "AC/DC?",
]
IDS = {title: number for number, title in enumerate(ARTICLES, 1)}
REDIRECTS = {"Terra": "Earth", "Broken": "Nowhere", "Twice": "Terra"}
HOSTILE_TITLE = ARTICLES[6]
# page, section, heading, topic, score, links
LINKS = [
    ("Earth", 0, None, "Moon", 0.5, 1),
    ("Earth", 0, None, "Sun", 1.5, 3),
    ("Earth", 0, None, "Theia", None, 2),
    ("Earth", 2, "Orbit_&_tilt", "Sun", 0.25, 1),
    ("Earth", 2, "Orbit_&_tilt", "Stub", None, 9),
    ("Moon", 0, None, "Earth", 2.0, 2),
    ("Moon", 1, "Origin", "Theia", None, 3),
    ("Moon", 1, "Origin", "Sun", 3.0, 1),
    ("Moon", 1, "Origin", "Vulcan", None, 1),
    ("שמש", 1, "מבנה_(פנימי)", "Earth", 0.75, 1),
    ("שמש", 1, "מבנה_(פנימי)", "שמש", 0.5, 1),
    (HOSTILE_TITLE, 1, SCRIPT + ESCAPE, HOSTILE_TITLE, 1.0, 1),
    ("AC/DC?", 0, None, "Sun", 1.5, 1),
]
FUNNEL = {
    "pages": {"read": 8},
    "sections": {"too_short": 12, "kept": 7, "list_or_table": 1},
    "links": {"unresolved": 15, "scored": 12, "date_or_number": 3},
}


def publish_table(out, table, rows, schema=None, wiki="enwiki", snapshot="2026-01-01", **recorded):
    writer = Writer(str(out), Progress())
    manifest = Manifest(table=table, wiki=wiki, snapshot=snapshot, **recorded)
    data = pa.Table.from_pylist(rows, schema)
    with writer.lock():
        directory = out / writer.allocate_directory()
        directory.mkdir(parents=True)
        for number, part in enumerate([data[: len(rows) // 2], data[len(rows) // 2 :]]):
            pq.write_table(part, directory / f"{number}.parquet", max(3, len(rows) // 8))
        return writer.publish([Draft.from_directory(manifest, str(directory))])[0]


def publish_pages(out, ids=IDS, wiki="enwiki", **recorded):
    def build_page(page_id, title, namespace=0, target=None):
        return {
            "page_id": page_id,
            "page_namespace": namespace,
            "page_title": title,
            "page_is_redirect": bool(target),
            "page_redirect_target": target,
            "page_redirect_namespace": target and 0,
            "revision_text_bytes": 2000,
            "revision_text": "" if title == "Mars_(planet)" else "Text.",
        }

    rows = [build_page(-1, "Earth", namespace=14), build_page(-2, "Theia", namespace=14)]
    rows += [build_page(page_id, title) for title, page_id in ids.items()]
    rows += [build_page(-n, title, 0, to) for n, (title, to) in enumerate(REDIRECTS.items(), 3)]
    site = replace(
        Site.from_wiki_name(wiki), base=f"https://{wiki[:2]}.wikipedia.org/wiki/Main_Page"
    )
    details = {"site": asdict(site)}
    return publish_table(out, "pages", rows, schemas.PAGES, wiki, details=details, **recorded)


def build_topic_rows(links, ids=IDS, rules="default"):
    """`rules` is default, as-published or by-title."""
    rows = []
    for page, index, heading, topic, score, count in links:
        row = {
            "page_namespace": 0,
            "page_id": ids[page],
            "page_title": page,
            "page_qid": f"Q{ids[page]}",
            "section_index": index,
            "section_title": heading,
            "topic_title": topic,
            "topic_qid": None if score is None else f"Q{ids[topic]}",
            "topic_score": score,
            "topic_count": count,
        }
        if rules == "as-published":
            rows += [row | {"topic_count": 1, "section_title": heading or "### zero ###"}] * count
        elif rules == "by-title":
            rows.append(row | {"page_qid": None, "topic_qid": None, "topic_score": score or 0.1})
        else:
            rows.append(row)
    return rows


def publish_solar_wiki(out, rules="default", links=LINKS, ids=IDS, options=(), **partition):
    pages = publish_pages(out, ids, **partition)
    recorded = partition | {
        "inputs": [pages.to_input()],
        "options": dict(options),
        "rules": "default" if rules == "by-title" else rules,
        "details": FUNNEL | {"qids_from": None if rules == "by-title" else "sql_page_props"},
    }
    rows = build_topic_rows(links, ids, rules)
    publish_table(out, "section_topics", rows, schemas.SECTION_TOPICS, **recorded)
    images = [row | {"image": "Blue_Marble.jpg"} for row in rows[:1]]
    images += [row | {"section_index": 5, "section_title": "Gallery"} for row in images]
    publish_table(out, "section_images", images, schemas.SECTION_IMAGES, **recorded)
    return out
