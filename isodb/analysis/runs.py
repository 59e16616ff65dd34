"""Listing and deleting stored runs."""

import polars as pl

from isodb.schema.base import tables
from isodb.stored_runs import find_run
from isodb.warehouse import Location, reading, writing


def runs(*, db: Location = None) -> pl.DataFrame:
    """The stored runs, oldest first."""
    with reading(db) as warehouse:
        return warehouse.query("SELECT * EXCLUDE (provenance) FROM runs")


def delete_run(run: str, *, db: Location = None) -> None:
    """Delete a run with its scores and weights; `compact` then shrinks the file."""
    with writing(db) as warehouse:
        key = {"key": find_run(warehouse, run).key}
        for table in tables():
            if "run_key" in table.__table__.columns:
                warehouse.execute(f"DELETE FROM {table.__tablename__} WHERE run_key = $key", key)
