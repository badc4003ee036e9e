"""Small mediawiki_history files for tests, and a line file's rows without Spark."""

from wikidump import storage
from wikidump.dumps.detect import detect_dump_file
from wikidump.dumps.lines import read_line_chunks

# By field count, the indexes of: entity, page id, revision id.
FIELD_INDEXES = {70: (1, 23, 52), 74: (1, 25, 56), 76: (1, 26, 58), 78: (2, 28, 60)}


def build_history_line(action, time, page_id, title, ns=0, revision=(), wiki="enwiki", fields=70):
    """`action` is `edit` or a page event's type. `revision` is its id, bytes and difference."""
    entity, page, first = FIELD_INDEXES[fields]
    event = ("revision", "create") if action == "edit" else ("page", action)
    cells = {0: wiki, entity: event[0], entity + 1: event[1], entity + 2: f"{time:%F %T}.0"}
    cells |= {entity + 3: '"a comment\\twith one quote', page: page_id, page + 1: title}
    cells |= {page + 2: "Title_today", page + 3: ns, page + 5: 118, page + 7: "false"}
    cells |= dict(zip((first, first + 5, first + 6), revision, strict=False))
    values = (cells.get(index) for index in range(fields))
    return ("\t".join("" if value is None else str(value) for value in values) + "\n").encode()


def parse_line_file(path):
    file = detect_dump_file(storage.get_entry(str(path)))
    batches = file.format.parse_chunks(read_line_chunks(file.split), file.split)
    return [row for batch in batches for row in batch.to_pylist()]
