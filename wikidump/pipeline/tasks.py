"""Python tasks that read and write their own files. They run on an RDD, with no query plan."""

import gc
import pickle
from collections.abc import Callable, Sequence

from wikidump.errors import WikidumpError
from wikidump.own_packages import import_stage_packages
from wikidump.spark.engine import Engine
from wikidump.spark.failures import serialize_error
from wikidump.spark.scheduler import Job
from wikidump.store.parquet import RowGroup

GC_THRESHOLD = 1_000_000  # a task allocates millions of objects and few reference cycles


def run_tasks[Input, Result](
    engine: Engine,
    label: str,
    function: Callable[[int, Input], Result],
    inputs: Sequence[Input],
    input_bytes: int = 0,
) -> list[Result]:
    """Call `function(task_index, input)` in one task for each input, and collect the results."""
    serialized = pickle.dumps(function)

    def run_task(task: tuple[int, Input]) -> Result:
        import_stage_packages()  # before unpickling, which imports them
        thresholds = gc.get_threshold()
        gc.set_threshold(GC_THRESHOLD)
        try:
            result: Result = pickle.loads(serialized)(*task)
            return result
        except WikidumpError as error:
            raise RuntimeError(serialize_error(error)) from None
        finally:
            gc.set_threshold(*thresholds)

    tasks = engine.spark.sparkContext.parallelize(list(enumerate(inputs)), len(inputs))
    return list(engine.run(label, [Job(tasks.map(run_task).collect, input_bytes, len(inputs))])[0])


def assign_row_groups(groups: Sequence[RowGroup], task_count: int) -> list[list[RowGroup]]:
    """Split `groups` into 1 to `task_count` consecutive ranges of about equal size."""
    total_size, offset = sum(group.size for group in groups), 0
    tasks: dict[int, list[RowGroup]] = {}
    for group in groups:
        midpoint, offset = offset + group.size // 2, offset + group.size
        tasks.setdefault(midpoint * task_count // (total_size + 1), []).append(group)
    return list(tasks.values()) or [[]]
