import os
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import wikidump
from tests.dump_builder import rows_of, save
from tests.spark.cluster import kill_tree, wait_until
from wikidump import WikidumpError
from wikidump.demo_wiki import DIRECTORY
from wikidump.spark import java
from wikidump.spark.launcher import Launcher
from wikidump.store import schemas

COMMAND = str(Path(sys.executable).with_name("wikidump"))
CLEAN = {k: v for k, v in os.environ.items() if not k.startswith(("SPARK", "PYSPARK"))}


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def read_topics(out):
    return rows_of(out, "section_topics", *schemas.SECTION_TOPICS.names)


@pytest.mark.parametrize(
    ("version", "found"), [(None, "no Java"), ("1.8.0_4", "Java 8"), ("11.0.2", "Java 11")]
)
def test_without_a_usable_java_one_line_says_what_to_install(tmp_path, monkeypatch, version, found):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(java, "PRIVATE_JAVA", tmp_path / "none")
    if version:
        write_script(tmp_path / "bin/java", f"echo 'openjdk version \"{version}\"' >&2")
    with pytest.raises(WikidumpError, match=f"^Found {found}.*needs Java 17.*Install it: .+$"):
        java.find_java()


def test_the_demo_in_an_unusual_environment(tmp_path):
    """Another python3 comes first, the directory has files named as our packages, the host's name
    does not resolve, the locale is ASCII, and OUT has characters that Hadoop treats specially."""
    write_script(tmp_path / "bin/python3", "exit 7")
    for name in "ingest", "topics":
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported by mistake')")
    environment = CLEAN | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    environment |= {"PYSPARK_PYTHON": "python3", "SPARK_LOCAL_HOSTNAME": "nowhere.invalid"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "wikidump", "demo", "-o", "résultats [1] 10:30 {a} %20 #?*\\"]
    run = psutil.Popen(command, cwd=tmp_path, env=environment | {"LC_ALL": "C"}, **pipes)
    while not (line := run.stderr.readline()).startswith("Scanning"):
        assert line
        assert "WARN" not in line.upper()
    sockets = [s for child in run.children() for s in child.net_connections()]
    descendants = run.children(recursive=True)
    output, remaining_log = run.communicate()
    assert "Traceback" not in remaining_log
    assert descendants
    assert [p for p in descendants if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
    assert run.returncode == 0
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert all(word in output for word in ("rules     default", "resolved", "Formation", "Gravity"))


def test_a_killed_run_is_finished_by_the_next(spark, tmp_path):
    out = tmp_path / "out"
    run = psutil.Popen([COMMAND, "run", DIRECTORY, "-o", out], env=CLEAN, stderr=subprocess.DEVNULL)
    wait_until(lambda: list(out.glob("_wikidump/scratch/*")))
    with pytest.raises(WikidumpError, match="is busy"):
        wikidump.topics(out, spark=spark)
    kill_tree(run)
    run.wait()
    assert "60 rows (unchanged)" in wikidump.run(DIRECTORY, out, spark=spark).summary
    wikidump.run(DIRECTORY, tmp_path / "clean", spark=spark)
    assert read_topics(out) == read_topics(tmp_path / "clean")


@pytest.mark.parametrize(
    ("arguments", "code", "expected"),
    [
        ("run nowhere -o out", 1, "no such file or directory"),
        ("run https://dumps.example/a.xml -o out", 1, "Give the wiki's name"),
        ("ingest hdfs://[x/a -o out", 1, "Cannot reach"),
        (f"ingest {DIRECTORY} -o nosuch://host/out", 1, "Cannot reach"),
        (f"ingest {DIRECTORY} -o caf\udce9", 1, "not valid UTF-8"),
        (f"ingest {DIRECTORY} --out=", 2, "path is empty"),
        (f"ingest {DIRECTORY} -o /dev/null/out", 1, "Check the path"),
        ("topics nowhere", 1, "wikidump ingest SOURCE -o nowhere"),
        ("topics .", 1, "no `pages` table"),
        (f"run {DIRECTORY} -o out --qid-filter none.csv", 1, "none.csv: there is no such file"),
        ("download a,b -o d --mirror http://127.0.0.1:9", 2, "is not one wiki"),
        (f"show {'x' * 300}", 1, "Check the path"),
        ("run x", 2, "Missing option '-o'"),
        ("run x -o out --snapshot 01/02/2026", 2, "YYYY-MM-DD"),
        ("run x -o out --stages topic", 2, "expected one of topics"),
        ("topics out --by-title --as-published", 2, "cannot be combined"),
        ("topics out --conf a", 2, "KEY=VALUE"),
        (f"ingest {DIRECTORY} -o out --master host:7077", 2, "spark://HOST:7077"),
    ],
)
def test_bad_input_gets_one_message_and_its_exit_code(tmp_path, arguments, code, expected):
    done = subprocess.run(
        [COMMAND, *arguments.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (code, "")
    assert expected in done.stderr
    assert "Traceback" not in done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, wikidump.cli.main; print(*{m.split('.')[0] for m in sys.modules})"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pyspark", "pyarrow", "numpy", "rich"}.isdisjoint(imported)


@pytest.mark.parametrize("input_bytes", [None, 0, 10**12])
def test_java_accepts_our_options_for_any_size_of_input(input_bytes, tmp_path, monkeypatch):
    monkeypatch.setenv("WIKIDUMP_SPARK_LOG", str(tmp_path / "log"))
    settings = Launcher("local[2]", {}, True).get_jvm_settings(input_bytes)
    options = shlex.split(settings["spark.driver.defaultJavaOptions"])
    started = subprocess.run(
        [java.find_java().executable, *options, "-version"], capture_output=True
    )
    assert started.returncode == 0, started.stdout


@pytest.mark.parametrize("conf", [{}, {"spark.driver.extraJavaOptions": "-Dagent=on"}])
def test_the_class_archive_is_used_unless_the_user_sets_jvm_options(conf, tmp_path, monkeypatch):
    monkeypatch.setenv("WIKIDUMP_SPARK_LOG", str(tmp_path / "log"))
    monkeypatch.setattr(
        "wikidump.spark.launcher.CLASS_ARCHIVE", Path(save(tmp_path / "a.jsa", b""))
    )
    options = Launcher("local[2]", conf, True).get_jvm_settings(0)[
        "spark.driver.defaultJavaOptions"
    ]
    assert ("SharedArchiveFile" in options) == (not conf)
    # An invalid archive must not prevent the JVM from starting.
    subprocess.run([java.find_java().executable, *shlex.split(options), "-version"], check=True)
