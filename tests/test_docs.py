"""The manual's commands and Python examples, run on the demo wiki."""

import re
import shlex
from contextlib import nullcontext
from pathlib import Path

import pytest

import wikidump.api.session  # noqa: F401  (to bind the real Engine, before a test swaps it)
from wikidump.cli.main import cli
from wikidump.demo_wiki import DIRECTORY
from wikidump.options import COMMAND_OPTIONS, Selection

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The other pages' examples need files that the demo wiki lacks.
ON_THE_DEMO_WIKI = ["README.md"] + [
    f"docs/{name}.md" for name in ("commands", "reproducing", "browsing", "python")
]
COMMAND = re.compile(r"^(?:\$ )?(?:(?:bin/)?wikidump|\./spark-submit\.sh) (.*)", re.MULTILINE)


def list_code_blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def parse_commands(block):
    return [shlex.split(line, comments=True) for line in COMMAND.findall(block.replace("\\\n", ""))]


def test_the_examples_run(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wikidump.spark.engine.Engine", lambda *_, **__: nullcontext(engine))
    monkeypatch.setattr("wikidump.commands._download_named_wikis", lambda *_: [str(DIRECTORY)])
    run_count = 0
    for page in *ON_THE_DEMO_WIKI, "docs/tables.md":
        names = {}
        for language, block in list_code_blocks(ROOT / page):
            if language == "python":
                exec(block, names)
            for arguments in parse_commands(block):
                cli.main(arguments, standalone_mode=False)
                run_count += 1
    assert run_count >= 8
    for reader in "pandas", "polars":
        assert len(names[reader].read_parquet("out/section_topics")) > 100


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_link_has_a_target(page):
    for name, *arguments in (
        words for _, block in list_code_blocks(page) for words in parse_commands(block)
    ):
        # An unknown option raises here, and a wrong value when its class converts it.
        values = cli.commands[name].make_context(name, arguments).params
        for options in COMMAND_OPTIONS.get(name, [Selection]):
            options.from_values(values)
    for target in re.findall(r"\]\((?!https?:)([\w./-]+)", page.read_text()):
        assert (page.parent / target).exists(), target
