#!/usr/bin/env bash
# wikidump under spark-submit. It takes the same arguments as `wikidump`:
#
#   ./spark-submit.sh run /shared/dumps -o /shared/out --master spark://HOST:7077
#
# wikidump applies conf/cluster.conf, and ships its code and libraries to the workers.
# SPARK_HOME chooses the Spark, and WIKIDUMP_PYTHON a Python that has wikidump (default: .venv's).
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
python=${WIKIDUMP_PYTHON:-}
if [[ -z $python ]]; then
  "$root/bin/setup"
  python=$root/.venv/bin/python
fi
exec "$python" -P -m wikidump.cli.submit "$@"
