"""`wikidump download`: from a wiki's name to verified files in one directory."""

import shutil
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import filelock
from rich.filesize import decimal

from wikidump.errors import WikidumpError
from wikidump.mirror.client import MAX_CONNECTIONS, Mirror
from wikidump.mirror.plan import make_plan
from wikidump.mirror.transfer import PART_SUFFIX, Transfer
from wikidump.options import DownloadOptions, require_wiki_name
from wikidump.progress import Progress

LOCK_NAME = ".download.lock"
REPORT_INTERVAL_SECONDS = 0.2


@dataclass(frozen=True)
class Download:
    wiki: str
    date: str
    files: list[Path]
    fetched_bytes: int
    reused: int
    notes: list[str]


def download(wiki: str, directory: Path, options: DownloadOptions, progress: Progress) -> Download:
    """Fetch the files that `options.jobs` need, except those that `directory` already has."""
    wiki = require_wiki_name(wiki)
    try:
        with closing(Mirror(options.mirror, progress)) as mirror:
            return _download_files(mirror, wiki, directory, options, progress)
    except filelock.Timeout as error:
        raise WikidumpError(
            f"Another download is writing to {directory}. Wait for it, or choose another directory."
        ) from error
    except OSError as error:
        raise WikidumpError(
            f"Cannot write to {directory}: {error}. Check the path and its permissions."
        ) from error


def _download_files(
    mirror: Mirror, wiki: str, directory: Path, options: DownloadOptions, progress: Progress
) -> Download:
    with progress.track(f"Looking for dumps of {wiki}"):
        local_names = {path.name.removesuffix(PART_SUFFIX) for path in directory.glob("*")}
        plan = make_plan(mirror, wiki, options, local_names)
        transfers = [Transfer(mirror, file, directory) for file in plan.files]
    directory.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(directory / LOCK_NAME, blocking=False):
        existing = [transfer for transfer in transfers if transfer.target.exists()]
        _run_in_parallel(Transfer.verify_target, existing, "Verifying files", progress)
        pending = [transfer for transfer in transfers if not transfer.is_reused]
        _check_free_space(directory, pending)
        _run_in_parallel(Transfer.fetch, pending, f"Downloading {wiki} of {plan.date}", progress)
    replaced = [transfer.file.name for transfer in existing if not transfer.is_reused]
    notes = plan.notes + [f"{name} failed verification, and was replaced." for name in replaced]
    if unverified := sum(file.checksum is None for file in plan.files):
        notes.append(f"Files checked by size alone, as no checksum is published: {unverified}.")
    return Download(
        wiki=wiki,
        date=plan.date,
        files=[transfer.target for transfer in transfers],
        fetched_bytes=sum(transfer.fetched_bytes for transfer in pending),
        reused=len(transfers) - len(pending),
        notes=notes,
    )


def _check_free_space(directory: Path, transfers: list[Transfer]) -> None:
    needed = sum(transfer.missing_bytes for transfer in transfers)
    free = shutil.disk_usage(directory).free
    if needed > free:
        raise WikidumpError(
            f"The download needs {decimal(needed)}, but {directory} has {decimal(free)} free. "
            "Free some space, choose another directory, or download less with --parts."
        )


def _run_in_parallel(
    function: Callable[[Transfer], None], transfers: list[Transfer], label: str, progress: Progress
) -> None:
    """The first failure, or Ctrl-C, cancels the other transfers. Partial files are kept."""
    if not transfers:
        return
    # Largest first, so that the connections finish at about the same time.
    transfers = sorted(transfers, key=lambda transfer: transfer.size, reverse=True)
    total_bytes = sum(transfer.size for transfer in transfers)
    with progress.track(label, total_bytes) as report, ThreadPoolExecutor(MAX_CONNECTIONS) as pool:
        try:
            pending = {pool.submit(function, transfer) for transfer in transfers}
            while pending:
                done, pending = wait(pending, REPORT_INTERVAL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                report(sum(transfer.completed_bytes for transfer in transfers))
        except BaseException:
            transfers[0].mirror.cancellation.set()
            pool.shutdown(cancel_futures=True)
            raise
