"""Running Spark jobs concurrently, with progress and cancellation."""

import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyspark import SparkContext

MAX_CONCURRENT_JOBS = 8
POLL_SECONDS = 1


@dataclass(frozen=True)
class Job:
    """Spark actions to run. Progress counts each task as an equal share of `size`, in bytes."""

    action: Callable[[], Any]
    size: int = 0
    task_count: int = 1


def run_jobs(
    context: SparkContext, label: str, jobs: Sequence[Job], on_poll: Callable[[int], None]
) -> list[Any]:
    """Return the jobs' results. The first failure cancels the rest.

    `on_poll` is called regularly with the bytes completed so far.
    """

    def run_job(group: str, job: Job) -> Any:
        context.setJobGroup(group, label, interruptOnCancel=True)
        return job.action()

    groups = {uuid.uuid4().hex: job for job in jobs}
    pool = ThreadPoolExecutor(MAX_CONCURRENT_JOBS)
    futures = {group: pool.submit(run_job, group, job) for group, job in groups.items()}
    try:
        while True:
            done, pending = wait(futures.values(), POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not pending:
                return [future.result() for future in futures.values()]
            on_poll(sum(_count_completed_bytes(context, g, groups[g], futures[g]) for g in groups))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        while running := [group for group, future in futures.items() if not future.done()]:
            for group in running:
                context.cancelJobGroup(group)
            wait([futures[group] for group in running], POLL_SECONDS)


def _count_completed_bytes(context: SparkContext, group: str, job: Job, future: Future[Any]) -> int:
    if not future.running() or not job.size:
        return job.size * future.done()
    tracker = context.statusTracker()
    started = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup(group)))
    stages = filter(None, (tracker.getStageInfo(s) for info in started for s in info.stageIds))
    completed = [stage.numCompletedTasks for stage in stages if stage.numTasks == job.task_count]
    return job.size * min(min(completed, default=0), job.task_count) // job.task_count
