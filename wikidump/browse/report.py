"""One HTML file that describes OUT, works offline, and stays small for any wiki."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from wikidump import storage
from wikidump.browse import plots, provenance, statistics
from wikidump.browse.wiki_snapshot import ALL_WIKIS, Location, WikiSnapshot, open_snapshots
from wikidump.errors import WikidumpError
from wikidump.options import Selection
from wikidump.terminal import escape_control_characters
from wikidump.version import VERSION

SAMPLE_BYTES = 1_500_000  # shared among the wikis


def write_report(
    out: Location, file: Location | None = None, selection: Selection = ALL_WIKIS
) -> str:
    """Returns the report's URI: `file`, or by default report.html in `out`."""
    with open_snapshots(out, selection) as sources:
        uri = storage.normalize_uri(file) if file else f"{sources[0].warehouse.uri}/report.html"
        if (entry := storage.get_entry(uri)) and entry.is_directory:
            raise WikidumpError(f"{uri} is a directory. Name the file, such as {uri}/report.html.")
        html = _render_html([_build_context(s, SAMPLE_BYTES // len(sources)) for s in sources])
    try:
        with storage.create_file(uri) as target:
            target.write(html.encode())
    except OSError as error:
        raise WikidumpError(f"Cannot write {uri} ({error}). Name another file with -o.") from error
    return uri


def _build_context(source: WikiSnapshot, max_bytes: int) -> dict[str, Any]:
    tables = provenance.list_source_tables(source)
    has_sizes = source.list_files("page_sizes")
    sizes_sql = statistics.MEASURED_SIZES if has_sizes else statistics.REVISION_SIZES
    articles, is_sample_complete = statistics.sample_articles(source, max_bytes)
    sample = {"base": source.site.get_page_url(""), "articles": articles}
    return {
        "source": source,
        "notes": list(provenance.iter_redacted_notes(source)),
        "funnel": provenance.build_funnel(source, statistics.count_pages(source)),
        "scores": statistics.compute_histogram(source, statistics.TOPIC_SCORES, minimum=1e-4),
        "sizes": statistics.compute_histogram(source, sizes_sql, minimum=1),
        "most_linked": statistics.rank_topics(source),
        "missing": statistics.rank_missing_pages(source),
        "sample": Markup(statistics.to_json(sample)),
        "sample_size": len(articles),
        "is_sample_complete": is_sample_complete,
        "options": source.topics and list(provenance.iter_option_flags(source.topics)),
        "tables": tables,
        "files": provenance.list_source_files(tables),
    }


def _render_html(wikis: list[dict[str, Any]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("wikidump.browse", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: escape_control_characters(value) if type(value) is str else value,
    )
    environment.filters.update(
        number="{:,}".format,
        rounded=plots.format_rounded,
        bytes=plots.format_bytes,
        score_plot=lambda scores: plots.render_histogram(scores, "links", plots.format_rounded),
        size_plot=lambda sizes: plots.render_histogram(sizes, "articles", plots.format_bytes),
    )
    style, script = _read_asset("report.css"), _read_asset("report.js")
    policy = (
        f"default-src 'none'; style-src {_hash_source(style)}; script-src {_hash_source(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return environment.get_template("report.html").render(
        wikis=wikis, style=style, script=script, policy=Markup(policy), version=VERSION
    )


def _read_asset(name: str) -> Markup:
    return Markup((files("wikidump.browse") / "templates" / name).read_text("utf-8"))


def _hash_source(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
