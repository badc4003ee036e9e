"""Translating the stack traces of a failed Spark job into one message."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wikidump.errors import WikidumpError

# These delimit a task's own message inside the exceptions that Java and Python wrap it in.
OPEN, CLOSE = "[[wikidump: ", " :wikidump]]"
SERIALIZED_ERROR = re.compile(f".*{re.escape(OPEN)}(.*?){re.escape(CLOSE)}", re.DOTALL)
PYTHON_REMEDY = (
    "Workers need the driver's minor version of Python: install it on each worker's PATH, or give "
    "its path in PYSPARK_PYTHON."
)
KNOWN_CAUSES = {
    r"No space left on device|File too large|Disk quota exceeded": (
        "The disk is full ({}). Free some space where OUT is and in the temporary directory "
        "(--conf spark.local.dir=DIR moves that), then run the command again: it will resume."
    ),
    r"OutOfMemoryError[^\n]*": (
        "Spark ran out of memory ({}). Give it more with --conf spark.driver.memory=8g, "
        "or spark.executor.memory on a cluster."
    ),
    r"Python in worker has different version[^\n]*?driver:? [\d.]+": "{}. " + PYTHON_REMEDY,
    r'Cannot run program "[^\n]*': "A worker cannot start Python ({}). " + PYTHON_REMEDY,
    r"Malformed input or input contains unmappable characters[^\n]*": (
        "Java cannot encode a path ({}). Start Spark under a UTF-8 locale, such as LC_ALL=C.UTF-8."
    ),
    r"S3AFileSystem not found|No FileSystem for scheme[^\n]*": (
        "Spark has no connector for OUT's storage ({}). Add it as docs/cluster.md describes."
    ),
}


def serialize_error(error: WikidumpError) -> str:
    return f"{OPEN}{error}{CLOSE}"


@contextmanager
def translate_spark_errors(log: Path | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        is_from_spark = type(error).__module__.startswith(("py4j", "pyspark"))
        if not is_from_spark and not isinstance(error, ConnectionError):  # the JVM has died
            raise
        raise _translate_error(error, log) from error


def _translate_error(error: BaseException, log: Path | None) -> WikidumpError:
    text = str(error)
    if serialized := SERIALIZED_ERROR.match(text):
        return WikidumpError(serialized[1])
    if trace := getattr(error, "getStackTrace", None):
        text += trace() or ""
    for pattern, message in KNOWN_CAUSES.items():
        if cause := re.search(pattern, text):
            return WikidumpError(message.format(cause[0]))
    causes = re.findall(r"^(?:Caused by: |: )?([\w.]+(?:Error|Exception): .*)", text, re.MULTILINE)
    cause_line = (causes[-1] if causes else text.strip().partition("\n")[0])[:400]
    if not log:
        return WikidumpError(f"Spark failed: {cause_line}")
    with log.open("a") as file:
        file.write(text)
    return SparkFailedError(f"Spark failed: {cause_line}. Its log is in {log}")


class SparkFailedError(WikidumpError):
    """A failure that only Spark's log can explain."""
