"""What spark-submit.sh runs: the command line again, this time as spark-submit's application."""

import argparse
import os
import sys
from pathlib import Path

from wikidump.errors import WikidumpError
from wikidump.spark.launcher import Launcher

APPLICATION = Path(__file__).parents[1] / "__main__.py"


def submit_application(arguments: list[str]) -> None:
    # Only what Java must know before it starts. The application checks every option itself.
    parser = argparse.ArgumentParser("wikidump", add_help=False, allow_abbrev=False)
    parser.add_argument("--master", default=os.environ.get("SPARK_MASTER_URL"))
    parser.add_argument("--conf", action="append", default=[])
    known, _ = parser.parse_known_args(arguments)
    conf = dict(pair.split("=", 1) for pair in known.conf if "=" in pair[1:])
    launcher = Launcher(known.master, conf, is_exclusive=True)
    settings = launcher.get_jvm_settings(input_bytes=None)
    executable = launcher.spark_home / "bin" / "spark-submit"
    options = [f"--conf={key}={value}" for key, value in settings.items()]
    os.environ.update(
        PYSPARK_DRIVER_PYTHON=sys.executable,
        PYTHONSAFEPATH="1",
        WIKIDUMP_SPARK_LOG=str(launcher.log),
    )
    os.execv(executable, [str(executable), *options, str(APPLICATION), *arguments])


if __name__ == "__main__":
    try:
        submit_application(sys.argv[1:])
    except WikidumpError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
