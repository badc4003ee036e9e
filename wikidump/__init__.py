"""Wikimedia's public dumps as Parquet tables, with section topics, plain text and links.

    result = wikidump.run("furwiki", "out")
    result.table("section_topics").show()

Each name is imported when first used, so that the command line and Spark's workers start fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wikidump.errors import UsageError, WikidumpError
from wikidump.version import VERSION as __version__

if TYPE_CHECKING:
    from wikidump.api.results import Result, report, show, show_topic, table, tables
    from wikidump.api.stages import commons, demo, download, ingest, run, sizes, text, topics, views
    from wikidump.api.strings import Link, Section, links, normalize_title, plain_text, sections

__all__ = [
    "Link",
    "Result",
    "Section",
    "UsageError",
    "WikidumpError",
    "__version__",
    "commons",
    "demo",
    "download",
    "ingest",
    "links",
    "normalize_title",
    "plain_text",
    "report",
    "run",
    "sections",
    "show",
    "show_topic",
    "sizes",
    "table",
    "tables",
    "text",
    "topics",
    "views",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'wikidump' has no attribute {name!r}")
        modules = (
            import_module(f"wikidump.api.{part}") for part in ("strings", "results", "stages")
        )
        return next(getattr(module, name) for module in modules if name in module.__all__)

    def __dir__() -> list[str]:
        return __all__
