"""The reader against a real MariaDB: the rows read from a dump equal the server's."""

import getpass
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.dump_builder import rows_of, save
from wikidump import commands
from wikidump.options import IngestOptions
from wikidump.progress import Progress
from wikidump.spark.engine import Engine

SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
PROGRAMS = {
    name: shutil.which(name, path=SEARCH_PATH)
    for name in ("mariadbd", "mariadb", "mariadb-dump", "mariadb-install-db")
}
pytestmark = pytest.mark.skipif(
    not all(PROGRAMS.values()), reason="needs MariaDB (Debian's package mariadb-server)"
)

SPECIAL_BYTES = [
    b"),(",
    b"),\n(",
    b");\n",
    b"'",
    b"''",
    b"\\",
    b"\\'",
    b"\\0",
    b"\\n",
    b'"',
    b"NULL",
]
SPECIAL_BYTES += [
    b"\0",
    b"\n",
    b"\r\n",
    b"\t",
    b"\x1a",
    b",",
    b" ",
    b"0",
    b"n",
    b"-- ",
    b"/*",
    b"*/;",
]
SPECIAL_BYTES += ["é".encode(), "😀".encode(), "\ufeff".encode(), b"plain words that are longer"]
SQL_FRAGMENTS = [b",0x41", b"(0x", b"_binary '", b";INSERT INTO `edge_cases` VALUES (1);"]


def generate_text(rng):
    return b"".join(rng.choices(SPECIAL_BYTES, k=rng.randrange(6)))


def generate_blob(rng):
    return generate_text(rng) + rng.randbytes(rng.randrange(8)) + generate_text(rng)


def to_hex_literal(make):
    return lambda rng: f"x'{make(rng).hex()}'"


# Each column's type, a generator of literals, and a decoder for its HEX().
COLUMNS = {
    "big": ("bigint", lambda rng: rng.choice([-(2**63), 2**63 - 1, 0, -1, 7]), int),
    "small": ("int(5) unsigned zerofill", lambda rng: rng.getrandbits(rng.randint(1, 32)), int),
    "wide": ("double", lambda rng: rng.uniform(-1, 1) * 10.0 ** rng.randint(-300, 300), float),
    "narrow": ("float", lambda rng: rng.choice([0, -0.5, 1e30, 1e-20, 12345]), float),
    "exact": ("decimal(30,5)", lambda rng: f"{rng.getrandbits(70)}.5", bytes.decode),
    "event_time": ("datetime", lambda rng: "'2001-02-03 04:05:06'", bytes.decode),
    "kind": ("enum('page','a);b')", lambda rng: rng.choice(["'page'", "'a);b'"]), bytes.decode),
    "words": ("text CHARACTER SET utf8mb4", to_hex_literal(generate_text), bytes.decode),
    "padded": ("binary(14)", to_hex_literal(lambda rng: b"2026"), bytes.decode),
    "cl_sortkey": ("varbinary(400)", to_hex_literal(generate_blob), bytes),
    "value": (
        "blob",
        to_hex_literal(generate_blob),
        lambda value: value.decode(errors="backslashreplace"),
    ),
}
ROW_COUNT = 6000  # enough for several statements, and for Arrow's fast paths to start


@pytest.fixture(scope="module")
def client():
    """Runs one of MariaDB's clients against a server of this module's own."""
    # Not pytest's directory, whose path may be too long for a socket.
    with tempfile.TemporaryDirectory() as directory:
        server_options = [
            "--no-defaults",
            f"--datadir={directory}/data",
            f"--user={getpass.getuser()}",
        ]
        server_options += ["--innodb-log-file-size=4M", "--innodb-buffer-pool-size=32M"]
        install = [
            PROGRAMS["mariadb-install-db"],
            *server_options,
            "--skip-test-db",
            "--skip-name-resolve",
        ]
        subprocess.run(install, check=True, capture_output=True)
        socket = Path(directory, "socket")

        def run_client(program, *arguments, script=None):
            command = [PROGRAMS[program], "--no-defaults", f"--socket={socket}", *arguments]
            return subprocess.run(command, input=script, check=True, stdout=subprocess.PIPE).stdout

        isolation_options = ["--skip-networking", "--skip-grant-tables", f"--socket={socket}"]
        log = Path(directory, "log")
        with subprocess.Popen(
            [PROGRAMS["mariadbd"], *server_options, *isolation_options, f"--log-error={log}"]
        ) as server:
            try:
                deadline = time.monotonic() + 120
                while not socket.exists():
                    assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.05)
                yield run_client
            finally:
                server.kill()


@pytest.fixture(scope="module")
def server_rows(client):
    """The rows of the table `edge_cases`, as the server reports them."""
    rng = random.Random(1)
    rows = [
        [n, *("NULL" if rng.random() < 0.1 else make(rng) for _, make, _ in COLUMNS.values())]
        for n in range(ROW_COUNT)
    ]
    for row, fragment in zip(rows, SQL_FRAGMENTS, strict=False):
        row[-1] = f"x'{fragment.hex()}'"
    declared = ", ".join(f"`{name}` {kind}" for name, (kind, _, _) in COLUMNS.items())
    values = ",".join(f"({','.join(map(str, row))})" for row in rows)
    selected = ", ".join(f"HEX(CAST(`{name}` AS BINARY))" for name in COLUMNS)
    script = f"""
        CREATE DATABASE testwiki; USE testwiki;
        CREATE TABLE edge_cases (id int PRIMARY KEY COMMENT 'it''s; (odd)', {declared})
            CHARSET=binary;
        CREATE TABLE unused (id int);
        INSERT INTO edge_cases VALUES {values};
        SELECT {selected} FROM edge_cases ORDER BY id;
    """
    output = client("mariadb", "--batch", "--skip-column-names", script=script.encode())
    readers = [read for _, _, read in COLUMNS.values()]
    return [
        tuple(
            None if cell == "NULL" else read(bytes.fromhex(cell))
            for read, cell in zip(readers, line.split("\t"), strict=True)
        )
        for line in output.decode().splitlines()
    ]


def ingest_dump(dump, directory, table):
    path = save(directory / f"testwiki-20260101-{table}.sql", dump)
    commands.ingest([path], str(directory / "out"), IngestOptions(), Engine(Progress()))
    return rows_of(directory / "out", f"sql_{table}")


@pytest.mark.parametrize(
    ("options", "row_per_line"),
    [
        ([], True),
        ([], False),
        (["--skip-extended-insert", "--complete-insert"], False),
        (["--hex-blob", "--no-autocommit", "--insert-ignore"], True),
        (["--compact", "--replace", "--net-buffer-length=4096"], True),
    ],
)
def test_rows_match_server(client, server_rows, tmp_path, options, row_per_line):
    dump = client("mariadb-dump", "--opt", "--quick", *options, "testwiki", "edge_cases")
    # The layout depends on the client's version. No string contains a raw line feed.
    if not row_per_line:
        dump = dump.replace(b"VALUES\n(", b"VALUES (").replace(b"),\n(", b"),(")
    rows = ingest_dump(dump, tmp_path, "edge_cases")
    assert [row["id"] for row in rows] == list(range(ROW_COUNT))
    assert [tuple(row[name] for name in COLUMNS) for row in rows] == server_rows


def test_empty_table(client, server_rows, tmp_path):
    assert ingest_dump(client("mariadb-dump", "testwiki", "unused"), tmp_path, "unused") == []
