"""The interface between the page task and a stage."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pyarrow as pa

from wikidump.index.title_index import TitleIndex
from wikidump.pipeline.batch import PageBatch

type Tables = dict[str, pa.Table]  # rows by table name
type Counters = defaultdict[str, Counter[Any]]  # as in counters["sections"]["too_short"]
# Returns `TitleIndex.resolve` of all extractors' targets, computed once for each index.
type TargetResolver = Callable[[TitleIndex], pa.Table]


class Extraction(NamedTuple):
    tables: Tables  # rows that are complete
    unresolved: pa.Table | None = None  # rows that are passed to `resolve_links` later
    targets: pa.Array = pa.nulls(0, pa.string())  # the names that `unresolved` links to


class Extractor(ABC):
    """Turns articles into rows, and writes no files. Each task creates its own instance."""

    def __init__(self) -> None:
        self.counters: Counters = defaultdict(Counter)

    @abstractmethod
    def extract(self, batch: PageBatch) -> Extraction: ...

    def resolve_links(self, unresolved: pa.Table, resolve: TargetResolver) -> Iterable[Tables]:
        """Complete the `unresolved` rows of several batches."""
        return ()

    def get_counters(self) -> Counters:
        """What the task returns to the driver."""
        return self.counters
