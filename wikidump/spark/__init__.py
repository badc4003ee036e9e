"""Starting Spark, and running Python tasks on it."""

import warnings

# pyspark checks pandas' version for each Arrow function, though ours never use pandas. This is set
# before any thread imports pandas, which saves and restores the filters.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
