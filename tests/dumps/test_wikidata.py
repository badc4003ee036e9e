import bz2
import json

import pytest
from isal import igzip

from tests.dump_builder import save
from wikidump import storage
from wikidump.dumps.detect import detect_dump_file
from wikidump.dumps.lines import read_line_chunks
from wikidump.errors import WikidumpError


def build_statement(value, rank="normal"):
    snak = (
        {"snaktype": "value", "datavalue": {"value": value}} if value else {"snaktype": "novalue"}
    )
    return {"mainsnak": snak, "rank": rank}


def build_dump(entities):
    return b"[\n%s\n]\n" % ",\n".join(map(json.dumps, entities)).encode()


def read_items(path, split_count=1):
    file = detect_dump_file(storage.get_entry(path))
    return [
        row
        for split in file.split.split(split_count)
        for batch in file.format.parse_chunks(
            read_line_chunks(split, terminator=file.terminator), split
        )
        for row in batch.to_pylist()
    ]


def build_expected_row(entity):
    def get_values(name):
        statements = [s for s in dict(entity["claims"]).get(name, []) if s["rank"] != "deprecated"]
        return [
            s["mainsnak"]["datavalue"]["value"] for s in statements if "datavalue" in s["mainsnak"]
        ]

    links = dict(entity.get("sitelinks", {})).items()
    return {
        "item_id": entity["id"],
        "sitelinks": [{"site": s, "title": link["title"].replace(" ", "_")} for s, link in links],
        "instance_of": [f"Q{value['numeric-id']}" for value in get_values("P31")],
        "images": [value.replace(" ", "_") for value in get_values("P18")],
        "commons_categories": [value.replace(" ", "_") for value in get_values("P373")],
    }


def test_ranks_empty_maps_and_properties(tmp_path):
    images = [
        build_statement("A b.jpg"),
        build_statement("Old.jpg", "deprecated"),
        build_statement(None),
    ]
    claims = {
        "P18": [*images, build_statement("É.png", "preferred")],
        "P31": [build_statement({"id": "Q5"}), build_statement({"numeric-id": 6})],
        "P373": [build_statement("C d")],
    }
    entities = [
        {"id": "Q1", "claims": claims, "sitelinks": {"enwiki": {"title": "E f"}}},
        {"id": "P18", "claims": claims},
        {"id": "Q2", "claims": [], "sitelinks": []},
    ]
    assert [
        tuple(row.values()) for row in read_items(save(tmp_path / "w.json", build_dump(entities)))
    ] == [
        ("Q1", [{"site": "enwiki", "title": "E_f"}], ["Q5", "Q6"], ["A_b.jpg", "É.png"], ["C_d"]),
        ("Q2", [], [], [], []),
    ]


@pytest.mark.parametrize("split_count", [1, 2, 7, 200])
def test_truncation_is_error_for_any_split_count(tmp_path, split_count):
    dump = build_dump({"id": f"Q{n}"} for n in range(1, 5))
    items = [row["item_id"] for row in read_items(save(tmp_path / "w.json", dump), split_count)]
    assert items == ["Q1", "Q2", "Q3", "Q4"]
    for end in range(dump.index(b","), dump.rindex(b"]") + 1):
        with pytest.raises(WikidumpError, match=r"w\.json, at byte"):
            read_items(save(tmp_path / "w.json", dump[:end]), split_count)


@pytest.mark.parametrize(
    "line",
    [
        b'{"id": "Q2", "claims": {',
        b'{"id": "Q2"}{"id": "Q3"}',
        b'{"id": "Q\xff"}',
        b'{"labels": {}}',
        json.dumps({"id": "Q2", "claims": {"P31": [build_statement(5)]}}).encode(),
        json.dumps({"id": "Q2", "claims": {"P31": [build_statement({"time": "now"})]}}).encode(),
    ],
)
def test_corrupt_line_is_error(tmp_path, line):
    with pytest.raises(WikidumpError, match=r"w\.json, at byte 0: a line .* not a Wikidata"):
        read_items(save(tmp_path / "w.json", b'[\n{"id": "Q1"},\n%s\n]\n' % line))


@pytest.mark.parametrize(
    "name",
    [
        "enwiki-20210701/wikidata-20210705-all.json.bz2",
        "wikidata/twenty_entities.json.bz2",
        "wikidata/opentapioca-sample_wikidata_items.json.bz2",
        "wikidata/wikidata-20151109-1000-entities.json.bz2",
    ],
)
def test_real_dumps_complete_and_truncated(shared, tmp_path, name):
    compressed = (shared / "data" / name).read_bytes()
    dump = bz2.decompress(compressed)
    lines = (line.rstrip(b",") for line in dump.splitlines() if b"{" in line)
    expected = [build_expected_row(e) for e in map(json.loads, lines) if e["id"].startswith("Q")]
    assert expected
    variants = {"w.json": dump, "w.json.bz2": compressed, "w.json.gz": igzip.compress(dump)}
    for file_name, content in variants.items():
        path = tmp_path / file_name
        path.write_bytes(content)
        assert read_items(str(path), split_count=3) == expected
        path.write_bytes(content[: len(content) * 2 // 3])
        with pytest.raises(WikidumpError, match=rf"{file_name}, at byte"):
            read_items(str(path), split_count=3)
