"""The errors that a user can act on. The command line prints them without a stack trace."""

from collections.abc import Iterator
from contextlib import contextmanager


class WikidumpError(Exception):
    """Bad input or a failed run. The message names the cause and the remedy."""

    exit_code = 1


class UsageError(WikidumpError):
    """An option's value is wrong, or options contradict each other."""

    exit_code = 2


class TruncatedFileError(WikidumpError):
    """A file ends before its format says that it may."""


DOWNLOAD_AGAIN = "Download the file again and compare its checksum with the published one."


def make_corruption_error(
    path: str, offset: int, problem: str, remedy: str = DOWNLOAD_AGAIN
) -> WikidumpError:
    """The error for a file that cannot be read past the byte at `offset`."""
    return WikidumpError(f"{path}, at byte {offset:,}: {problem}. {remedy}")


def make_truncation_error(path: str, offset: int, problem: str) -> TruncatedFileError:
    return TruncatedFileError(
        f"{path}, at byte {offset:,}: the file is truncated ({problem}). Finish or repeat the "
        "download; for an XML dump, --partial keeps the complete pages."
    )


@contextmanager
def translate_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Check the path, its permissions and the free space, then run the command again."
        raise WikidumpError(f"{error}. {remedy}") from error
