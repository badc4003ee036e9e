"""A real standalone Spark master and workers, on loopback, with authentication."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import venv
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pyspark

from wikidump.spark.java import find_java

SPARK_HOME = Path(pyspark.__file__).parent
LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}
JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class Cluster(NamedTuple):
    master: str
    python: str  # has nothing installed
    workers: list[psutil.Process]
    conf: str

    def list_executors(self):
        return [child for worker in self.workers for child in worker.children()]


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, timeout=180):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def run_daemon(directory, name, role, *arguments):
    path = f"{directory}/python/bin:/usr/bin:/bin"
    environment = {"PATH": path, "JAVA_HOME": str(find_java().home), **LOOPBACK}
    environment["SPARK_HOME"] = str(SPARK_HOME)
    environment["SPARK_DAEMON_JAVA_OPTS"] = JVM_OPTIONS
    environment["SPARK_CONF_DIR"] = str(directory)
    command = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{role}"]
    command += ["--host", "127.0.0.1", "--webui-port", "0", *arguments]
    with (directory / f"{name}.log").open("w") as log:
        process = psutil.Popen(command, env=environment, cwd=directory, stdout=log, stderr=log)
    try:
        yield process
    finally:
        kill_tree(process)
        process.wait()


@contextmanager
def start_cluster(directory):
    venv.create(directory / "python", symlinks=True)
    # The workers have the driver's Python only under its versioned name.
    python = directory / "python/bin" / "python{}.{}".format(*sys.version_info)
    interpreter = python.resolve()
    for link in python.parent.glob("python*"):
        link.unlink()
    python.symlink_to(interpreter)
    python.with_name("python3").symlink_to(shutil.which("false"))
    manual = (Path(__file__).parents[2] / "docs/cluster.md").read_text()
    authentication = re.search(r"```text\n(spark.authenticate.*?)```", manual, re.DOTALL)[1]
    (directory / "spark-defaults.conf").write_text(authentication)
    port = find_free_port()
    master = f"spark://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(run_daemon(directory, "master", "master.Master", "--port", str(port)))
        wait_until(lambda: "ALIVE" in (directory / "master.log").read_text())
        size = "--cores", "1", "--memory", "2g"
        workers = [
            stack.enter_context(
                run_daemon(directory, n, "worker.Worker", *size, "--work-dir", n, master)
            )
            for n in ("one", "two")
        ]
        wait_until(lambda: (directory / "master.log").read_text().count("Registering worker") >= 2)
        yield Cluster(master, str(python), workers, str(directory))


def submit_job(cluster, *arguments, python=None):
    script = Path(__file__).parents[2] / "spark-submit.sh"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYSPARK")} | LOOPBACK
    environment |= {"WIKIDUMP_PYTHON": sys.executable} | (
        {"PYSPARK_PYTHON": python} if python else {}
    )
    environment["SPARK_CONF_DIR"] = cluster.conf
    jit_conf = f"spark.executor.defaultJavaOptions={JVM_OPTIONS.split()[0]}"
    command = [script, *arguments, "--master", cluster.master, "--conf", jit_conf]
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
