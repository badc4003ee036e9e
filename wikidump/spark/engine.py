"""The Spark that a command runs on: the caller's session, or one that starts on first use."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from wikidump.progress import Progress
from wikidump.spark import cluster, tuning
from wikidump.spark.failures import SparkFailedError, translate_spark_errors
from wikidump.spark.launcher import Launcher, is_local
from wikidump.spark.scheduler import Job, run_jobs

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Engine:
    def __init__(
        self,
        progress: Progress,
        spark: SparkSession | None = None,
        master: str | None = None,
        conf: Mapping[str, str] | None = None,
        is_exclusive: bool = False,
    ) -> None:
        """`is_exclusive` says that only our code will run on a Spark that is started here."""
        self.progress = progress
        self._callers_session, self._is_exclusive = spark, is_exclusive
        self._master, self._conf = master, dict(conf or {})
        self._launcher: Launcher | None = None
        self._startup: Future[SparkSession] | None = None

    def start(self, input_bytes: int | None = None) -> None:
        """Start Spark in the background, tuned for about `input_bytes` of rows."""
        if not self._callers_session and not self._startup:
            self._launcher = Launcher(self._master, self._conf, self._is_exclusive)
            self._startup = ThreadPoolExecutor(1).submit(self._launcher.start, input_bytes)

    @cached_property
    def shared_session(self) -> SparkSession:
        """The session as the caller sees it, without our settings."""
        if self._callers_session:
            return self._callers_session
        self.start()
        assert self._startup
        with self.progress.track("Starting Spark"), self.translate_errors():
            return self._startup.result()

    @cached_property
    def spark(self) -> SparkSession:
        """A session with our settings, on the same executors."""
        session = self.shared_session if self._is_exclusive else self.shared_session.newSession()
        self._apply_settings(session, tuning.read_conf("jobs"))
        return session

    @cached_property
    def is_local(self) -> bool:
        return is_local(self.shared_session.sparkContext.master or "")

    @property
    def core_count(self) -> int:
        return self.spark.sparkContext.defaultParallelism

    def count_tasks(self, size: int, min_size: int, max_size: int) -> int:
        return tuning.count_tasks(size, min_size, max_size, self.core_count)

    def configure_for_input(self, input_bytes: int) -> None:
        """Tune the next queries for that much uncompressed input."""
        self.start(input_bytes)
        self._apply_settings(self.spark, tuning.get_query_settings(input_bytes, self.core_count))

    def _apply_settings(self, session: SparkSession, settings: Mapping[str, str]) -> None:
        for key, value in settings.items():
            session.conf.set(key, self._conf.get(key, value))

    def check_workers(self, uris: Sequence[str]) -> None:
        """On a cluster, check that each worker can import our code and read `uris`."""
        if not self.is_local:
            self.run("Checking the workers", [Job(lambda: cluster.check_workers(self.spark, uris))])

    def run(self, label: str, jobs: Sequence[Job]) -> list[Any]:
        context, total_bytes = self.spark.sparkContext, sum(job.size for job in jobs) or None
        watchdog = None if self.is_local else cluster.ExecutorWatchdog(context)
        with self.progress.track(label, total_bytes) as report, self.translate_errors():

            def report_poll(completed_bytes: int) -> None:
                report(completed_bytes)
                if watchdog:
                    watchdog.check()

            return run_jobs(context, label, jobs, report_poll)

    def translate_errors(self) -> AbstractContextManager[None]:
        return translate_spark_errors(self._launcher.log if self._launcher else None)

    def close(self, error: BaseException | None = None) -> None:
        """Stop the Spark that was started here. Its log is kept only if `error` names it."""
        if self._launcher and self._startup:
            self._launcher.stop(None if self._startup.exception() else self._startup.result())
            if not isinstance(error, SparkFailedError):
                self._launcher.log.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close(error)
