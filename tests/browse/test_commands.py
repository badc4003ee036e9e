import json
import subprocess
import sys

import pytest

from tests.browse.tables import SCRIPT
from wikidump.cli.browse import print_article

EARTH = """\
Earth  (Q2, enwiki 2026-01-01, redirected from Terra)
https://en.wikipedia.org/wiki/Earth

(lead)
  1.500  Sun  Q1, 3 links
  0.500  Moon  Q3
         and 1 more
  image  Blue Marble.jpg

Orbit & tilt
  0.250  Sun  Q1
      -  Stub  9 links

Gallery
  image  Blue Marble.jpg
"""


def test_an_article(wikidump, out):
    assert wikidump("show", out, "terra", "--top", "2", "--wiki", "enwiki") == (0, EARTH, "")


def test_a_title_needs_no_quotes_and_notes_go_to_stderr(wikidump, out):
    code, output, messages = wikidump("show", out, "mars", "(planet)", "--json")
    assert (code, json.loads(output)[0]["title"]) == (0, "Mars_(planet)")
    assert messages.startswith("Note: Mars (planet) has no topics")


def test_a_topic(wikidump, out):
    output = wikidump("show", out, "--topic", "sun", "--top", "2")[1]
    assert output.endswith("6 links in all)\n  3.000  Moon § Origin\n  1.500  Earth  3 links\n")


def test_the_tables(wikidump, out):
    lines = [line.split()[:3] for line in wikidump("show", out)[1].splitlines()]
    assert lines[0] == ["enwiki", "2026-01-01"]
    assert lines[-1] == ["section_topics", "13", "rows"]
    assert json.loads(wikidump("show", out, "--json")[1])[-1]["rows"] == 13


def test_print_article(out, capsys):
    print_article(str(out), "Moon", "enwiki")
    assert "Origin\n  3.000  Sun  Q1\n" in capsys.readouterr().out


@pytest.mark.parametrize("arguments", [["Q7"], ["Q7", "--json"], ["--topic", "Q7"], ["Odd"]])
def test_markup_and_escapes_stay_text(wikidump, out, arguments):
    printed = "".join(wikidump("show", out, *arguments)[1:])
    assert SCRIPT in printed
    assert "[2J" in printed
    assert not set("\x1b\x9b\u202e") & set(printed)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("show {out} --topic New York", 2, "Quote spaces"),
        ("show {out} Earth --top -1", 2, "0 for all"),
        ("show {out} https://[x", 1, "'https://[x' is not a valid URL"),
        ("show {out} --topic //[::1/wiki/A", 1, "is not a valid URL"),
        ("show {out} http://a\u2100b/wiki/A", 1, "is not a valid URL"),
        ("show {out} https://", 1, "is not a valid URL"),
        ("show {out}/nothing", 1, "does not exist"),
        ("report {out}/pages", 1, "contains no wikidump tables"),
        ("report {out} -o {out}", 1, "is a directory"),
        ("report {out} -o {out}/_manifests/pages.enwiki.2026-01-01.json/r.html", 1, "Cannot write"),
    ],
)
def test_invalid_arguments(wikidump, out, arguments, code, message):
    result = wikidump(*(word.format(out=out) for word in arguments.split()))
    assert result[0] == code
    assert message in result[2]


def test_neither_command_imports_spark_or_pandas(out, tmp_path):
    program = """
import sys
from wikidump.cli.browse import report, show
from wikidump.errors import WikidumpError
assert not {"duckdb", "pyarrow"} & set(sys.modules)
out, file = sys.argv[1:]
for arguments in [], ["Terra"], ["Q2"], ["Stub"], ["--topic", "Q1"], ["--topic", "Terra"]:
    show([out, *arguments], standalone_mode=False)
try:
    show([out, "Eart"], standalone_mode=False)
except WikidumpError as error:
    print(error)
report([out, "-o", file], standalone_mode=False)
print(sorted({"pandas", "pyspark", "py4j"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", program, out, tmp_path / "report.html"]
    output = subprocess.check_output(command, encoding="utf-8")
    assert output.count("Earth  (Q2") == 3
    assert "Did you mean:\n  Earth" in output
    assert output.endswith("report.html\n[]\n")
