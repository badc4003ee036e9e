"""Small dump files for tests, and a table's rows read back without Spark."""

import bz2
import gzip
import json
from pathlib import Path
from xml.sax.saxutils import escape

import pyarrow.dataset

NAMESPACES = {0: "", 1: "Talk", 4: "Wikipedia", 6: "File", 10: "Template", 14: "Category"}


def header(
    wiki="testwiki", language="en", namespaces=NAMESPACES, case="first-letter", schema="0.11"
):
    names = "".join(
        f'<namespace key="{key}" case="{case}">{name}</namespace>'
        for key, name in namespaces.items()
    )
    return (
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-{schema}/" version="{schema}" '
        f'xml:lang="{language}">\n<siteinfo><dbname>{wiki}</dbname>'
        f"<base>https://{language}.wikipedia.org/wiki/Main_Page</base><case>{case}</case>"
        f"<namespaces>{names}</namespaces></siteinfo>\n"
    )


def quoted(text):
    return escape(text, {'"': "&quot;", "\r": "&#13;"})


def revision(number, text, timestamp="2026-01-01T00:00:00Z"):
    return (
        f"<revision><id>{number}</id><timestamp>{timestamp}</timestamp>"
        "<contributor><ip>192.0.2.1</ip></contributor><model>wikitext</model>"
        f'<text bytes="{len(text.encode())}" xml:space="preserve">{quoted(text)}</text></revision>'
    )


def page(number, title, text="", ns=0, redirect=None, revisions=None):
    """The revision's id is 1000 more than the page's, unless `revisions` gives them as XML."""
    target = f'<redirect title="{quoted(redirect)}" />' if redirect else ""
    body = revision(1000 + number, text) if revisions is None else "".join(revisions)
    return (
        f"<page><title>{quoted(title)}</title><ns>{ns}</ns><id>{number}</id>{target}{body}</page>\n"
    )


def xml_dump(pages, **site):
    return (header(**site) + "".join(pages) + "</mediawiki>\n").encode()


def sql_value(value):
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
    return str(value)


def sql_dump(table, columns, rows, row_per_line=True):
    """`columns` maps each name to its SQL type."""
    declared = ",\n".join(f"  `{name}` {kind} DEFAULT NULL" for name, kind in columns.items())
    gap = "\n" if row_per_line else ""
    values = f",{gap}".join("(" + ",".join(map(sql_value, row)) + ")" for row in rows)
    insert = f"INSERT INTO `{table}` VALUES{gap or ' '}{values};\n" if rows else ""
    return f"CREATE TABLE `{table}` (\n{declared}\n) ENGINE=InnoDB;\n{insert}".encode()


def page_props(qids):
    """`qids` maps page ids to QIDs."""
    columns = {"pp_page": "int(10)", "pp_propname": "varbinary(60)", "pp_value": "blob"}
    return sql_dump("page_props", columns, [(n, "wikibase_item", q) for n, q in qids.items()])


def save(path, content):
    """Compressed as the name says."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes({".bz2": bz2.compress, ".gz": gzip.compress}.get(path.suffix, bytes)(content))
    return str(path)


def rows_of(out, table, *columns):
    """As dictionaries or, given columns, as sorted tuples."""
    rows = pyarrow.dataset.dataset(Path(out, table), partitioning="hive").to_table().to_pylist()
    if not columns:
        return rows
    chosen = [tuple(row[column] for column in columns) for row in rows]
    return sorted(chosen, key=lambda row: [(value is not None, value) for value in row])


def manifest_of(out, table, wiki="*"):
    [path] = Path(out, "_manifests").glob(f"{table}.{wiki}.*.json")
    return json.loads(path.read_text())
