"""Starting and stopping a Spark driver, on this machine's cores or for a cluster."""

import locale
import os
import re
import shlex
import sys
import tempfile
import uuid
from collections.abc import Mapping
from contextlib import redirect_stderr, suppress
from importlib import import_module
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import psutil

from wikidump.errors import UsageError, WikidumpError
from wikidump.spark import tuning
from wikidump.spark.java import find_java

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

MASTER_URL = re.compile(r"local(?:\[(?:\*|[1-9]\d*)(?:,\d+)?\])?|(?:spark|k8s)://.+|yarn")
EXIT_TIMEOUT_SECONDS = 120
# Written by bin/setup. The JVM maps Spark's classes from it, or ignores it if the JARs differ.
CLASS_ARCHIVE = Path(sys.prefix) / "spark-classes.jsa"


class Launcher:
    def __init__(self, master: str | None, conf: Mapping[str, str], is_exclusive: bool) -> None:
        self.spark_home = _find_spark_home()
        conf_directory = Path(os.environ.get("SPARK_CONF_DIR") or self.spark_home / "conf")
        self._conf, self._site_conf = dict(conf), tuning.read_conf("spark-defaults", conf_directory)
        self._user_conf = self._site_conf | self._conf
        default_master = f"local[{tuning.count_usable_cores()}]"
        self.master = master or self._user_conf.get("spark.master") or default_master
        if not MASTER_URL.fullmatch(self.master):
            raise UsageError(f"--master {self.master}: expected spark://HOST:7077 or local[CORES].")
        self._is_private = is_exclusive and is_local(self.master)
        self._export_environment(find_java().home)
        default_log = Path(tempfile.gettempdir(), f"wikidump-spark-{uuid.uuid4().hex}.log")
        self.log = Path(os.environ.get("WIKIDUMP_SPARK_LOG") or default_log)
        self.log.touch(0o600)
        self._jvm: psutil.Process | None = None

    def _export_environment(self, java_home: Path) -> None:
        os.environ.update(JAVA_HOME=str(java_home), SPARK_HOME=str(self.spark_home))
        if locale.getencoding().upper() != "UTF-8":  # the JVM encodes file names by the locale
            os.environ["LC_ALL"] = "C.UTF-8"
        if is_local(self.master):
            os.environ.update(
                PYSPARK_PYTHON=sys.executable,
                SPARK_LOCAL_IP="127.0.0.1",
                SPARK_LOCAL_HOSTNAME="localhost",
            )
        elif python := self._user_conf.get("spark.pyspark.python"):
            os.environ["PYSPARK_PYTHON"] = python
        else:  # a worker's `python3` may be another minor version, which pyspark refuses
            os.environ.setdefault("PYSPARK_PYTHON", "python{}.{}".format(*sys.version_info))

    def get_jvm_settings(self, input_bytes: int | None) -> dict[str, str]:
        """The settings that cannot change once the JVM has started."""
        options = [
            *tuning.JVM_OPTIONS,
            f"-Dlog4j2.configurationFile={(tuning.CONF_DIRECTORY / 'log4j2.properties').as_uri()}",
            f"-Dwikidump.log={self.log}",
        ]
        # An agent or a profiler among the user's options can crash a JVM that has an archive.
        if CLASS_ARCHIVE.exists() and "spark.driver.extraJavaOptions" not in self._user_conf:
            options.append(f"-XX:SharedArchiveFile={CLASS_ARCHIVE}")
        memory = tuning.read_conf("cluster")["spark.driver.memory"]
        if is_local(self.master):
            cores = re.search(r"\d+", self.master)
            memory = tuning.get_heap_size(int(cores[0]) if cores else tuning.count_usable_cores())
            options += [] if input_bytes is None else tuning.get_local_jvm_options(input_bytes)
        return {
            "spark.driver.memory": self._site_conf.get("spark.driver.memory", memory),
            "spark.driver.defaultJavaOptions": shlex.join(options),
        } | self._conf

    def start(self, input_bytes: int | None) -> SparkSession:
        from pyspark import SparkConf, SparkContext
        from pyspark.java_gateway import launch_gateway
        from pyspark.sql import SparkSession

        settings = {k: v for k, v in self._get_defaults().items() if k not in self._site_conf}
        jvm_conf = SparkConf().setAll([*self.get_jvm_settings(input_bytes).items()])
        # pyspark's first query would import it, so do that while the JVM starts.
        Thread(target=import_module, args=["pandas"], daemon=True).start()
        with self.log.open("ab") as log:
            # Under spark-submit, this connects to the JVM that is already running.
            gateway = launch_gateway(jvm_conf, {"stdout": log, "stderr": log})
        self._jvm = gateway.proc and psutil.Process(gateway.proc.pid)
        conf = SparkConf().setAll([*(settings | self._conf).items()])
        spark = SparkSession(SparkContext(self.master, "wikidump", conf=conf, gateway=gateway))
        if self._is_private:
            Thread(target=_start_workers, args=[spark], daemon=True).start()
        return spark

    def _get_defaults(self) -> dict[str, str]:
        defaults = {f"spark.executorEnv.{k}": v for k, v in tuning.WORKER_ENVIRONMENT.items()}
        if not is_local(self.master):
            from wikidump.spark import cluster

            cluster.check_master(self.master)
            return defaults | tuning.read_conf("cluster") | cluster.get_shipping_conf()
        if self._is_private:
            defaults["spark.python.daemon.module"] = "wikidump.spark.daemon"
        return defaults | tuning.read_conf("laptop")

    def stop(self, spark: SparkSession | None) -> None:
        """Return when the JVM and its Python workers have exited."""
        stopping = Thread(target=_stop_session, args=[spark])
        stopping.start()
        if not self._is_private or not self._jvm:
            stopping.join()
        # `stop` waits a second for pyspark's accumulator server, unless the JVM disconnects from
        # it. The server then prints a traceback.
        with redirect_stderr(StringIO()):
            if self._jvm:
                _stop_process_tree(self._jvm)
            stopping.join()


def _stop_session(spark: SparkSession | None) -> None:
    if spark:
        with suppress(Exception):  # the JVM may have exited already
            spark.stop()


def is_local(master: str) -> bool:
    return master.partition("[")[0] == "local"


def _start_workers(spark: SparkSession) -> None:
    """Run an empty job, so that Python's workers start while the first query is being planned."""
    with suppress(Exception):  # the first real job reports any failure
        spark.sparkContext.parallelize([0], 1).map(str).collect()


def _stop_process_tree(root: psutil.Process) -> None:
    processes = [root]
    with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        processes += root.children(recursive=True)
        root.terminate()
        root.wait(EXIT_TIMEOUT_SECONDS)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _find_spark_home() -> Path:
    """SPARK_HOME, or else the Spark inside the pyspark package."""
    package = find_spec("pyspark")
    home = Path(os.environ.get("SPARK_HOME") or Path((package and package.origin) or "").parent)
    if not (home / "jars").is_dir():
        raise WikidumpError(f"SPARK_HOME is {home}, which holds no Spark. Correct it or unset it.")
    return home
