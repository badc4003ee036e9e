"""Which histories and views a run joins, and which partitions it writes."""

from functools import partial
from typing import Any

from wikidump.errors import WikidumpError
from wikidump.options import ViewsOptions
from wikidump.store.manifest import Manifest
from wikidump.store.warehouse import Warehouse

TABLE = "views_by_revision"
OTHER = "other"  # the `wiki_db` of the views whose wiki has no history in OUT
HISTORY, XML_HISTORY = "mediawiki_history", "revisions"


def find_inputs(
    warehouse: Warehouse, options: ViewsOptions
) -> tuple[list[Manifest], list[Manifest]]:
    """The selected histories, and the `pageviews` partitions unless there are events."""
    download = "Get them with `wikidump download {} --for views{} -o DIR`, and ingest DIR."
    wiki = options.wikis[0] if len(options.wikis) == 1 else "WIKI"
    remedy = f"Views need YYYY-MM.{wiki}.*.tsv.bz2 files, or history or stub XML. "
    histories = warehouse.select(HISTORY, options, remedy + download.format(wiki, ""), XML_HISTORY)
    pageviews = [] if options.events else warehouse.list_partitions("pageviews")
    if not options.events and not pageviews:
        raise WikidumpError(
            f"{warehouse.uri} has no page views (pageviews-YYYYMMDD-user.bz2). "
            f"{download.format(histories[0].wiki, ' --days YYYY-MM-DD')} "
            "Or pass your own with --events FILE."
        )
    return histories, pageviews


def create_manifests(
    warehouse: Warehouse,
    options: ViewsOptions,
    histories: list[Manifest],
    views: list[dict[str, Any]],
) -> list[Manifest]:
    """One for each history, then that of OTHER if it is to be written. `views` are their inputs."""
    wikis = sorted({m.wiki for t in (HISTORY, XML_HISTORY) for m in warehouse.list_partitions(t)})
    recorded = {"wikis": list(options.wikis), "wikis_with_history": wikis}
    create, manifests = partial(Manifest, table=TABLE, options=recorded), []
    for history in histories:
        wiki, snapshot = history.wiki, history.snapshot
        sites = (warehouse.find_nearest(table, wiki, snapshot) for table in ("pages", "site_info"))
        inputs = [m.to_input() for m in (history, *sites) if m] + views
        manifests += [create(wiki=wiki, snapshot=snapshot, inputs=inputs, partial=history.partial)]
    # There is only ever one such partition. A second would hold the same views again.
    if (stored := warehouse.find(TABLE, OTHER)) or not options.wikis:
        snapshot = stored.snapshot if stored else max(m.snapshot for m in histories)
        manifests += [create(wiki=OTHER, snapshot=snapshot, inputs=views)]
    return manifests
