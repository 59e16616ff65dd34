"""A warehouse of each released format opens whole, and today's format is the newest of them."""

import lzma
from pathlib import Path

import duckdb
import pytest

import isodb
from isodb.schema.base import FORMAT_VERSION, views
from isodb.warehouse import writing

LAYOUT = """
    SELECT table_name, column_name, data_type, is_nullable FROM duckdb_columns()
    WHERE NOT internal ORDER BY table_name, column_index
"""


def unpacked(version, folder):
    packed = Path(__file__).with_name(f"format-{version}.duckdb.xz")
    (folder / "stored.duckdb").write_bytes(lzma.decompress(packed.read_bytes()))
    return folder / "stored.duckdb"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_warehouse_opens_whole(version, tmp_path):
    db = unpacked(version, tmp_path)
    assert isodb.sql("SELECT count(*) FROM genes", db=db).item() == 80
    assert isodb.check(db=db)["faults"].sum() == 0
    assert isodb.sql("FROM microexon_labels", db=db).height > 0
    isodb.predict("kept", name="again", db=db)
    stored, again = (isodb.evaluate(run, db=db)["auc"].item() for run in ("kept", "again"))
    assert again == pytest.approx(stored, abs=1e-4)


def test_the_layout_changes_only_with_the_format_version(tmp_path):
    with writing(tmp_path / "new.duckdb", create=True):
        pass
    stored = isodb.sql(LAYOUT, db=unpacked(FORMAT_VERSION, tmp_path))
    assert isodb.sql(LAYOUT, db=tmp_path / "new.duckdb").rows() == stored.rows()


def test_every_view_works_in_a_plain_client(tmp_path):
    with duckdb.connect(unpacked(FORMAT_VERSION, tmp_path), read_only=True) as client:
        for view in views():
            client.table(view.__tablename__).fetchall()
            assert client.table(view.__tablename__).columns == view.__table__.columns.keys()
