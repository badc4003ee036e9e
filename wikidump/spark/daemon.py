"""pyspark's daemon for local workers, with the modules that they need imported before it forks."""

import gc
import sys
from importlib import import_module

if __name__ == "__main__":
    # Spark puts zipped copies of pyspark first. They have no compiled modules, and their
    # directories would be read again for every task.
    sys.path[:] = [path for path in sys.path if not path.endswith((".zip", ".jar"))]
    for zipped in [path for path in sys.path_importer_cache if path.endswith((".zip", ".jar"))]:
        del sys.path_importer_cache[zipped]
    # Arrow imports pandas at its first conversion of a Python list.
    for module in "pyspark.worker", "pandas", "pyarrow.dataset", "wikidump.spark.frames":
        import_module(module)
    # pyspark collects garbage after each task, which would traverse all of these modules.
    gc.freeze()
    import_module("pyspark.daemon").manager()
