"""Running mwparserfromhell in a child process, with limits on CPU time and memory.

On some unclosed markup its time is exponential, and no signal handler interrupts its C tokenizer.
"""

import multiprocessing
import resource
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil
from mwparserfromhell import parser

# CPU time, so that system load cannot drop a page. Real pages take under 1 second per megabyte.
BASE_SECONDS, SECONDS_PER_CHARACTER = 10, 20e-6
PYTHON_TOKENIZER_SLOWDOWN = 10
MAX_ALLOCATED_BYTES = 1 << 30


def get_cpu_limit(character_count: int) -> float:
    slowdown = 1 if parser.CTokenizer else PYTHON_TOKENIZER_SLOWDOWN
    return slowdown * (BASE_SECONDS + SECONDS_PER_CHARACTER * character_count)


def map_in_subprocess[T](parse: Callable[[str], T], wikitexts: Sequence[str]) -> list[T | None]:
    """Apply `parse` to each page. The result is None where it fails or exceeds a limit."""
    results: list[T | None] = []
    while len(results) < len(wikitexts):
        results += _run_subprocess(parse, wikitexts[len(results) :])
    return results


def _run_subprocess[T](parse: Callable[[str], T], wikitexts: Sequence[str]) -> Iterator[T | None]:
    """Yield results up to the first failure, for which None is yielded."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(
        target=_parse_pages, args=(parse, wikitexts, receiver, sender), daemon=True
    )
    process.start()
    sender.close()
    try:
        yield from (receiver.recv() for _ in wikitexts)
    except EOFError, OSError:
        yield None
    finally:
        receiver.close()
        process.kill()
        process.join()


def _parse_pages(
    parse: Callable[[str], object],
    wikitexts: Sequence[str],
    receiver: Connection,
    sender: Connection,
) -> None:
    receiver.close()  # so that `send` fails if the parent has died
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    with suppress(ValueError, OSError):  # macOS has no such limit
        limit = psutil.Process().memory_info().vms + MAX_ALLOCATED_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    with suppress(Exception):
        for wikitext in wikitexts:
            signal.setitimer(signal.ITIMER_VIRTUAL, get_cpu_limit(len(wikitext)))
            sender.send(parse(wikitext))
