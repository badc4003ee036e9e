"""Looking at the tables without Spark: `show` and `report`."""
