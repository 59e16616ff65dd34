"""Questions put to a warehouse, as SQL that returns polars frames."""
