"""Converted sources that await publishing. A rerun resumes from their checkpoints."""

import json
import uuid
from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace

from ingest import conversion
from ingest.inputs import Input
from ingest.source import Source
from wikidump import storage
from wikidump.dumps.siteinfo import SiteInfo
from wikidump.dumps.sql import SqlTable
from wikidump.spark.engine import Engine
from wikidump.spark.scheduler import Job
from wikidump.store import parquet
from wikidump.store.writer import Writer


class Staging:
    """`sources`, `records` and `files` are indexed by the input's key."""

    def __init__(self, writer: Writer, engine: Engine) -> None:
        self._directory, self._engine, self._out = f"{writer.work}/sources", engine, writer.uri
        self.sources: dict[str, Source] = {}
        self.records: dict[str, Input] = {}
        self.files: dict[str, list[str]] = {}

    def convert(self, sources: Mapping[str, Source]) -> None:
        self.sources |= sources
        pending = [source for key, source in sources.items() if not self._load_checkpoint(key)]
        if resumed_count := len(sources) - len(pending):
            self._engine.progress.log(f"Resuming: {resumed_count} file(s) were already converted.")
        self._remove_incomplete_attempts()
        on_spark = [s for s in pending if not isinstance(s.file.format, SqlTable | SiteInfo)]
        if on_spark:  # Spark starts while the driver parses SQL
            self._engine.start(conversion.estimate_jvm_work(on_spark))
        for source in pending:
            if source not in on_spark:
                self._convert_on_driver(source)
        if on_spark:
            self._engine.configure_for_input(sum(source.content_bytes for source in on_spark))
            self._engine.check_workers([self._out, *(source.uri for source in on_spark)])
            label = on_spark[0].name if len(on_spark) == 1 else f"{len(on_spark)} files"
            self._engine.run(f"Reading {label}", list(map(self._create_job, on_spark)))
        for key in sources:
            self._load_checkpoint(key)

    def clear(self) -> None:
        storage.remove_path(self._directory)

    def _convert_on_driver(self, source: Source) -> None:
        if isinstance(source.file.format, SiteInfo):
            return self._convert_source(source, conversion.convert_site_info)
        label, size = f"Reading {source.name}", source.file.entry.size
        with self._engine.progress.track(label, size) as report:
            return self._convert_source(source, partial(conversion.convert_sql, report=report))

    def _create_job(self, source: Source) -> Job:
        splits = conversion.plan_splits(source, self._engine)
        is_xml = source.file.table == "pages"
        converter = conversion.convert_xml if is_xml else conversion.convert_lines
        convert = partial(converter, splits=splits, engine=self._engine)
        size = source.file.entry.size
        return Job(partial(self._convert_source, source, convert), size, len(splits))

    def _convert_source(self, source: Source, convert: Callable[[Source, str], Input]) -> None:
        # Each attempt has its own directory, since the tasks of a killed run may outlive it.
        attempt = uuid.uuid4().hex
        record = convert(source, f"{self._directory}/{attempt}")
        files = storage.list_parquet_files(f"{self._directory}/{attempt}")
        record = replace(record, row_count=parquet.count_rows(files))
        paths = [uri.removeprefix(f"{self._directory}/") for uri in files]
        checkpoint = json.dumps({"record": record.to_record(), "paths": paths})
        storage.write_atomically(self._get_checkpoint_uri(source), checkpoint.encode())

    def _get_checkpoint_uri(self, source: Source) -> str:
        return f"{self._directory}/{source.input.key}.json"

    def _load_checkpoint(self, key: str) -> bool:
        if not storage.get_entry(uri := self._get_checkpoint_uri(self.sources[key])):
            return False
        checkpoint = json.loads(storage.read_bytes(uri))
        files = [f"{self._directory}/{path}" for path in checkpoint["paths"]]
        if not all(map(storage.get_entry, files)):
            return False
        self.records[key], self.files[key] = Input.from_record(checkpoint["record"]), files
        return True

    def _remove_incomplete_attempts(self) -> None:
        entries = storage.list_directory(self._directory)
        checkpoints = b"".join(storage.read_bytes(e.uri) for e in entries if not e.is_directory)
        for entry in entries:
            if entry.is_directory and f'"{entry.name}/'.encode() not in checkpoints:
                storage.remove_path(entry.uri)
