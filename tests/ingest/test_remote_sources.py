import os
import subprocess
import sys

import pytest
from moto.server import ThreadedMotoServer
from pyarrow import fs

import wikidump
from tests.dump_builder import manifest_of, rows_of
from tests.mirror.server import serve_directory
from wikidump.demo_wiki import DIRECTORY


def test_sources_on_s3(spark, tmp_path):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    account = {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": "us-east-1",
    }
    account |= {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in account.items():
                patch.setenv(name, value)
            bucket = fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True)
            bucket.create_dir("dumps/a run")
            fs.copy_files(str(DIRECTORY), "dumps/a run", destination_filesystem=bucket)
            command = [
                sys.executable,
                "-m",
                "wikidump",
                "ingest",
                "s3://dumps/a run",
                "-o",
                tmp_path / "s3",
            ]
            subprocess.run(command, env=os.environ, check=True)
    finally:
        server.stop()
    wikidump.ingest(DIRECTORY, tmp_path / "local", spark=spark)
    for table in "pages", "sql_page_props":
        assert rows_of(tmp_path / "s3", table) == rows_of(tmp_path / "local", table)


def test_a_wiki_by_name_into_a_directory_of_that_name(spark, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serve_directory(shared / "data/mirror") as mirror:
        wikidump.run("furwiki", "furwiki", spark=spark, mirror=mirror.url)
        request_count = len(mirror.requests)
        again = wikidump.run("furwiki", "furwiki", spark=spark, mirror=mirror.url)
        assert len(mirror.requests) > request_count
    assert again.summary.count("(unchanged)") == len(again.manifests)
    out = tmp_path / "furwiki"
    assert manifest_of(out, "pages")["rows_out"] == 5189
    assert manifest_of(out, "section_topics")["details"]["qids_from"] == "sql_page_props"
