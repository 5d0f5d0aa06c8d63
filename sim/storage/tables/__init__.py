"""The one reader for users' tables: CSV as people type it and as spreadsheets save it, and data frames."""
