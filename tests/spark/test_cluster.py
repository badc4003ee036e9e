import subprocess

import pytest

import wikidump
from tests.dump_builder import rows_of
from tests.spark.cluster import find_free_port, kill_tree, start_cluster, submit_job
from wikidump import WikidumpError
from wikidump.demo_wiki import DIRECTORY
from wikidump.spark.cluster import check_master, check_workers
from wikidump.store import schemas


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def test_a_cluster_gives_the_laptops_rows_though_an_executor_is_killed(spark, cluster, tmp_path):
    import_check = subprocess.run(
        [cluster.python, "-I", "-c", "import pyarrow"], capture_output=True
    )
    assert import_check.returncode
    output, killed = "", False
    with submit_job(
        cluster, "run", DIRECTORY, "-o", tmp_path / "cluster", "--stages", "topics,text"
    ) as job:
        for line in job.stdout:
            output += line
            if line.startswith("Scanning"):
                kill_tree(cluster.list_executors()[0])
                killed = True
    assert (job.returncode, killed) == (0, True), output
    assert "WARN " not in output
    wikidump.run(DIRECTORY, tmp_path / "laptop", spark=spark, stages="topics,text")
    for table, schema in ("section_topics", schemas.SECTION_TOPICS), ("links", schemas.LINKS):
        rows = [rows_of(tmp_path / name, table, *schema.names) for name in ("cluster", "laptop")]
        assert rows[0] == rows[1]


def read_failure(job):
    output = job.communicate()[0]
    assert job.returncode == 1, output
    assert "Traceback" not in output
    return output


def test_a_job_that_gets_no_executor_fails_with_the_reason(cluster, tmp_path):
    conf = "--conf", "spark.executor.memory=64g", "--conf", "spark.wikidump.executorWait=2"
    output = read_failure(submit_job(cluster, "ingest", DIRECTORY, "-o", tmp_path, *conf))
    assert "no executor in 2 seconds. It needs a live worker with 64g" in output


def test_a_worker_without_the_python_is_reported(cluster, tmp_path):
    output = read_failure(
        submit_job(cluster, "ingest", DIRECTORY, "-o", tmp_path, python="no-such-python")
    )
    assert "A worker cannot start Python" in output


def test_a_worker_that_sees_another_file_is_reported(spark, tmp_path, monkeypatch):
    entry = wikidump.storage.Entry(str(tmp_path / "only-here"), False, 1, 0)
    monkeypatch.setattr("wikidump.storage.get_entry", lambda uri: entry)
    with pytest.raises(WikidumpError, match=r"does not see .*only-here as the driver does"):
        check_workers(spark, [entry.uri])


def test_a_master_that_does_not_answer_is_named_at_once():
    with pytest.raises(WikidumpError, match="No Spark master answers"):
        check_master(f"spark://127.0.0.1:{find_free_port()}")
