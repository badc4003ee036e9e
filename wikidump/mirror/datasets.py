"""Files that are published outside a wiki's runs: edit history, page views, Wikidata entities."""

from wikidump.errors import WikidumpError
from wikidump.mirror.client import TRY_AGAIN, Mirror
from wikidump.mirror.listing import RemoteFile, format_names, list_dates, list_names, read_checksums

HISTORY = "other/mediawiki_history/"
ENTITIES = "wikidatawiki/entities/"
# Before a wiki's launch, only imported events exist, so a complete snapshot has gaps there.
# These dates are model-labelled: a language model supplied them.
LAUNCH_MONTHS = {"commonswiki": "2004-09", "wikidatawiki": "2012-10"}
LATEST_WIKIPEDIA_LAUNCH = "2009"  # assumed for the wikis whose history is split by year


def find_history_files(mirror: Mirror, wiki: str) -> tuple[list[RemoteFile], list[str]]:
    """Returns the newest complete snapshot and notes. Each snapshot restates all of history."""
    snapshots = {}
    for snapshot in list_names(mirror, HISTORY, r"[0-9]{4}-[0-9]{2}"):
        pattern = rf"{snapshot}\.{wiki}\.(?:all-time|[0-9]{{4}}(?:-[0-9]{{2}})?)\.tsv\.bz2"
        if names := list_names(mirror, f"{HISTORY}{snapshot}/{wiki}/", pattern):
            snapshots[snapshot] = {name.split(".")[2]: name for name in reversed(names)}
    notes: list[str] = []
    for snapshot, buckets in snapshots.items():
        if not (missing := _find_missing_buckets(wiki, snapshot, snapshots)):
            directory = f"{HISTORY}{snapshot}/{wiki}/"
            notes = [f"{note} Using the snapshot {snapshot} instead." for note in notes]
            return [RemoteFile(directory, name) for name in buckets.values()], notes
        notes.append(f"History snapshot {snapshot} is incomplete: no {format_names(missing)}.")
    problem = f"{mirror.url}{HISTORY} has no complete edit history of {wiki}, which views need."
    raise WikidumpError(" ".join([problem, *notes, TRY_AGAIN]))


def _find_missing_buckets(
    wiki: str, snapshot: str, snapshots: dict[str, dict[str, str]]
) -> list[str]:
    """Returns the years or months up to `snapshot` whose files are missing from it."""
    if "all-time" in (buckets := snapshots[snapshot]):
        return []
    length = len(min(buckets))  # YYYY or YYYY-MM
    known = {bucket for other in snapshots.values() for bucket in other if len(bucket) == length}
    # With one snapshot, there is no evidence that an early gap is normal.
    launch = LAUNCH_MONTHS.get(wiki, LATEST_WIKIPEDIA_LAUNCH if len(snapshots) > 1 else "")
    years = range(int(min(known)[:4]), int(snapshot[:4]) + 1)
    calendar = {f"{year}-{month:02}"[:length] for year in years for month in range(1, 13)}
    expected = known | {bucket for bucket in calendar if bucket >= max(launch, min(known))}
    return sorted(bucket for bucket in expected - buckets.keys() if bucket <= snapshot)


def find_pageview_file(mirror: Mirror, day: str) -> RemoteFile:
    directory = f"other/pageview_complete/{day[:4]}/{day[:7]}/"
    names = list_names(mirror, directory, r"pageviews-[0-9]{8}-user\.bz2")
    if (name := f"pageviews-{day.replace('-', '')}-user.bz2") not in names:
        days = [f"{day[:7]}-{name.split('-')[1][6:]}" for name in reversed(names)]
        raise WikidumpError(
            f"{mirror.url}{directory} has no page views of {day}. "
            f"Available days of that month: {format_names(days, limit=31)}. Choose other --days."
        )
    return RemoteFile(directory, name)


def find_entity_dump(mirror: Mirror, max_date: str | None) -> tuple[str, RemoteFile]:
    """Returns the date and file of the newest JSON dump. Its schedule differs from the runs'."""
    later_dates = []
    for date in list_dates(mirror, ENTITIES):
        day = date.replace("-", "")
        directory, name = f"{ENTITIES}{day}/", f"wikidata-{day}-all.json.bz2"
        if name not in list_names(mirror, directory, ".*"):
            continue  # Most directories contain only RDF or lexemes.
        if max_date is None or date <= max_date:
            checksums = read_checksums(mirror, f"{directory}wikidata-{day}-sha1sums.txt", "sha1")
            return date, RemoteFile(directory, name, checksum=checksums.get(name))
        later_dates.append(date)
    raise WikidumpError(
        f"{mirror.url}{ENTITIES} has no JSON dump{f' up to {max_date}' if max_date else ''}. "
        f"Available dates: {format_names(later_dates)}. Choose another --date or --mirror."
    )
