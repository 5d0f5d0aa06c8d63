"""Files: policies, run folders, logs as Parquet, and users' tables."""
