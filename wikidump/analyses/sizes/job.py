"""The sizes stage: `page_sizes` and, for a wiki with several snapshots, `page_mean_sizes`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

from wikidump import storage
from wikidump.analyses.sizes import transforms
from wikidump.analyses.sizes.extractor import PAGE_SIZES, SizesExtractor
from wikidump.analyses.sizes.populations import LINKED, read_populations
from wikidump.analyses.sizes.statistics import describe_populations
from wikidump.lists.pages import PageFinder, require_wiki_column
from wikidump.lists.user_list import ListMatches, UserList, require_matches
from wikidump.options import SizesOptions
from wikidump.pipeline.page_task import Output
from wikidump.pipeline.stage import Plan, Scan, Stage
from wikidump.spark.engine import Engine
from wikidump.spark.frames import read_directory, read_partition, write_directory
from wikidump.spark.scheduler import Job
from wikidump.store.manifest import Manifest
from wikidump.store.writer import Writer

ROW_BYTES = 100  # for sizing shuffles
type Lists = Mapping[str, UserList]


def create_stage(options: SizesOptions) -> Stage:
    plan = partial(_plan_sizes, read_populations(options.pages))
    return Stage(plan, reads_all_snapshots=True, plan_derived=_plan_means)


def _plan_sizes(
    lists: Lists, pages: list[Manifest], writer: Writer, engine: Engine
) -> Iterator[Plan]:
    for user_list in lists.values():
        require_wiki_column(user_list, {partition.wiki for partition in pages})
    list_files = [file for user_list in lists.values() for file in user_list.source.inputs]
    resolved = [_resolve_lists(lists, partition, writer) for partition in pages]
    require_matches(each for _, matches in resolved for each in matches)
    for partition, (page_ids, matches) in zip(pages, resolved, strict=True):
        wiki, snapshot = partition.wiki, partition.snapshot
        outputs = {"page_sizes": Output(writer.allocate_directory(), PAGE_SIZES)}
        scan = Scan(partition, partial(SizesExtractor, page_ids), outputs)
        links = writer.find_nearest("sql_externallinks", wiki, snapshot)
        inputs = [table.to_input() for table in (partition, links) if table] + list_files
        manifest = scan.create_manifest("page_sizes", inputs, {"populations": list(lists)})
        manifest.details["list_matches"] = matches
        finish = partial(_finish_sizes, manifest, scan, links, lists, writer, engine)
        yield Plan([manifest], [scan], finish)


def _resolve_lists(
    lists: Lists, pages: Manifest, writer: Writer
) -> tuple[dict[str, set[int | None]], list[ListMatches]]:
    finder = PageFinder(writer, [pages], writer.get_site(pages.wiki, pages.snapshot))
    page_ids, matches = {}, []
    for name, user_list in lists.items():
        lines = finder.find_page_ids(user_list)
        page_ids[name] = set(lines.values())
        matches.append(user_list.count_matches(pages.wiki, lines))
    return page_ids, matches


def _finish_sizes(
    manifest: Manifest,
    scan: Scan,
    links: Manifest | None,
    lists: Lists,
    writer: Writer,
    engine: Engine,
) -> list[str]:
    directory, pages = scan.outputs["page_sizes"].directory, scan.counters["pages"]
    if links:
        engine.configure_for_input(ROW_BYTES * (scan.pages.rows_out + links.rows_out))
        sizes = read_directory(engine.spark, directory, PAGE_SIZES)
        rows = transforms.add_external_links(sizes, read_partition(engine.spark, writer, links))
        write = partial(write_directory, rows, writer.allocate_directory(), PAGE_SIZES)
        [directory] = engine.run(f"Joining {manifest.wiki}'s external links", [Job(write)])
    manifest.rows_in = scan.pages.rows_out
    dropped = Counter(not_articles=manifest.rows_in - pages.total(), without_text=pages["no_text"])
    manifest.rows_dropped = dict(dropped + Counter(empty=pages["empty"]))
    files = storage.list_parquet_files(directory)
    populations = describe_populations(files, list(lists), bool(links))
    summary = list(_summarize_inputs(scan.pages, links))
    manifest.details |= {"pages": dict(pages), "populations": populations, "summary": summary}
    return [directory]


def _summarize_inputs(pages: Manifest, links: Manifest | None) -> Iterator[str]:
    if not links:
        yield (
            f'the population "{LINKED}" is left out: ingest '
            f"{pages.wiki}-{pages.snapshot.replace('-', '')}-externallinks.sql.gz "
            f"(wikidump download {pages.wiki} --for sizes -o DIR)"
        )
    elif links.snapshot != pages.snapshot:
        yield f"paired with {links.table} of {links.wiki} {links.snapshot}"


def _plan_means(manifests: list[Manifest], writer: Writer, engine: Engine) -> Iterator[Plan]:
    for wiki in dict.fromkeys(manifest.wiki for manifest in manifests):
        snapshots = [m for m in manifests if (m.table, m.wiki) == ("page_sizes", wiki)]
        if len(snapshots) > 1:
            manifest = Manifest(table="page_mean_sizes", wiki=wiki, snapshot=snapshots[-1].snapshot)
            manifest.inputs = [partition.to_input() for partition in snapshots]
            manifest.rows_in = sum(partition.rows_out for partition in snapshots)
            manifest.partial = any(partition.partial for partition in snapshots)
            manifest.details = {"summary": [f"across {', '.join(m.snapshot for m in snapshots)}"]}
            yield Plan([manifest], [], partial(_write_means, snapshots, writer, engine))


def _write_means(snapshots: list[Manifest], writer: Writer, engine: Engine) -> list[str]:
    engine.configure_for_input(ROW_BYTES * sum(partition.rows_out for partition in snapshots))
    frames = [read_partition(engine.spark, writer, partition) for partition in snapshots]
    means = transforms.compute_mean_sizes(frames)
    write = partial(write_directory, means, writer.allocate_directory(), transforms.PAGE_MEAN_SIZES)
    return engine.run(f"Averaging {snapshots[0].wiki}'s snapshots", [Job(write)])
