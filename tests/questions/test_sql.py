import json

import polars as pl
import pytest

import isodb
from tests.questions.handmade import LONG, invoke


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM genes",
        "SELECT count(*) FROM genes ; ;",
        "SELECT count(*) FROM genes -- all of them",
        "SELECT count(*) FROM genes WHERE gene_id != 'é;--'; -- all; of them\n",
        "WITH every AS (FROM genes) SELECT sum(1) FROM every",
    ],
)
def test_a_query(db, query):
    assert repr(isodb.sql(query, db=db).item()) == "6"


def test_other_ways_to_ask(db):
    assert "genes" in isodb.sql("SHOW TABLES", db=db)["name"]
    assert "symbol" in isodb.sql("DESCRIBE genes", db=db)["column_name"]
    wide = isodb.sql("PIVOT isoform_expression ON sample USING first(tpm)", db=db)
    assert wide.filter(transcript_id=LONG)["rest1"].item() == 80


def test_parameters_stay_text(db):
    text = "'; DROP VIEW genes; --"
    assert isodb.sql("SELECT $text", {"text": text}, db=db).item() == text


def test_order_holds_across_batches_and_no_rows_keep_their_columns(db):
    rows = isodb.sql("FROM range(120000) ORDER BY range DESC", db=db)
    assert rows["range"].to_list() == list(range(120000))[::-1]
    assert isodb.sql("SELECT gene_id FROM genes WHERE false", db=db).columns == ["gene_id"]


def test_repeated_names_and_every_type_can_be_printed(db):
    query = """SELECT 1 AS a, 2 AS a, INTERVAL 1 DAY AS "x""y", MAP {1: 2} AS map, sum(2) AS sum"""
    (row,) = json.loads(invoke("sql", query, "--db", db, "--format", "json").stdout)
    assert row == {"a": 1, "a_1": 2, 'x"y': "1 day", "map": "{1=2}", "sum": 2}


def test_users_files_can_be_joined(db, tmp_path):
    pl.DataFrame({"symbol": ["PUMP"], "x": [1]}).write_csv(tmp_path / "mine.csv")
    query = f"SELECT gene_id FROM '{tmp_path}/mine.csv' JOIN genes USING (symbol)"
    assert isodb.sql(query, db=db).item() == "102"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM run",
        "DROP VIEW genes",
        "SELECT 1; DELETE FROM run",
        "COPY genes TO 'mine.csv'",
        "COPY genes TO 'new.csv'",
        "WITH done AS (COPY genes TO 'mine.csv') SELECT 1",
        "EXPLAIN ANALYZE COPY genes TO 'mine.csv'",
        "SELECT 1); COPY genes TO 'mine.csv'; FROM (SELECT 1",
        "ATTACH 'new.duckdb' (READ_WRITE)",
        "EXPORT DATABASE 'new'",
        "",
    ],
)
def test_nothing_is_written_unasked(own_db, tmp_path, monkeypatch, statement):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("precious")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(isodb.IsodbError):
        isodb.sql(statement, db=own_db)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_refusal_names_the_flag(db):
    with pytest.raises(isodb.IsodbError, match="--write"):
        invoke("sql", "DELETE FROM run", "--db", db)


def test_writing_is_all_or_nothing(own_db):
    invoke("sql", "CREATE TABLE mine AS SELECT 1", "--write", "--db", own_db)
    with pytest.raises(isodb.IsodbError, match="nowhere"):
        isodb.sql("DELETE FROM mine; FROM nowhere", write=True, db=own_db)
    both = "INSERT INTO mine VALUES (2); SELECT count(*) FROM mine"
    assert isodb.sql(both, write=True, db=own_db).item() == 2
    assert isodb.sql("FROM mine", db=own_db).height == 2


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT symbl FROM genes", '"symbol"'),
        ("FROM isoform_function", '"isoform_functions"'),
        ("SELECT if(range < 500000, '1', 'late')::INT FROM range(600000)", "'late'"),
    ],
)
def test_an_error_is_one_line(db, query, cause):
    with pytest.raises(isodb.IsodbError, match=cause) as raised:
        isodb.sql(query, db=db)
    assert "\n" not in str(raised.value)
