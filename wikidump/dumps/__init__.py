"""The file formats of dumps.wikimedia.org. Nothing here imports Spark."""
