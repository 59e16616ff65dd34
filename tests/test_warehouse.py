"""The file is never harmed: by a crash, by the wrong isodb, or by upkeep."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import polars as pl
import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

import isodb
from isodb.cli import app
from isodb.schema.base import FORMAT_VERSION, tables, views
from isodb.schema.genes import Genes, Isoforms, TranscriptName
from isodb.warehouse import reading, writing
from tests.crashes import MISHAPS, crash, fingerprint


@pytest.fixture
def db(loaded_db, tmp_path):
    return Path(shutil.copy(loaded_db, tmp_path / "my warehouse's.duckdb"))


@pytest.fixture
def run_db(trained_db, tmp_path):
    return Path(shutil.copy(trained_db, tmp_path))


def more_samples(db, count):
    ids = isodb.sql("SELECT transcript_id FROM isoforms", db=db)
    values = {f"new{n}": pl.int_range(pl.len()).hash(n) % 99_991 / 997 for n in range(count)}
    ids.with_columns(**values).write_csv(path := db.with_name("more.csv"))
    return path


def faults(db):
    return isodb.check(db=db).filter(pl.col("faults") > 0)["check"].to_list()


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_crash_during_a_load_leaves_the_earlier_contents(db, mishap):
    before, matrix = fingerprint(db), more_samples(db, 200)  # Enough rows to reach the disk early.
    crashed = crash(mishap, "load", "--db", db, "--expression", matrix, after="expression")
    assert crashed.returncode == {"kill": -9, "interrupt": 130, "full disk": 1}[mishap]
    assert "Traceback" not in crashed.stderr
    assert ("is full" in crashed.stderr) == (mishap == "full disk")
    assert fingerprint(db) == before
    isodb.load(db=db, expression=matrix)
    assert fingerprint(db)["sample"][0] == before["sample"][0] + 200


def test_a_first_load_that_is_killed_can_be_repeated(study, tmp_path):
    db = tmp_path / "new.duckdb"
    assert crash("kill", "load", study.manifest, "--db", db, after="term").returncode == -9
    isodb.load(study.manifest, db=db)
    assert faults(db) == []


def newer(db):
    with duckdb.connect(db) as connection:
        connection.execute(f"UPDATE warehouse_format SET version = {FORMAT_VERSION + 1}")


def foreign(db):
    db.unlink()
    with duckdb.connect(db) as connection:
        connection.execute("CREATE TABLE genes AS SELECT 1 AS mine")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "newer isodb"),
        (foreign, "not an isodb warehouse"),
        (lambda db: db.write_text("my notes\n" * 999), "not an isodb warehouse"),
    ],
)
def test_another_programs_file_is_refused_untouched(db, study, spoil, message):
    spoil(db)
    before = db.read_bytes()
    for call in (
        isodb.status,
        isodb.check,
        isodb.compact,
        lambda db: isodb.load(study.manifest, db=db),
    ):
        with pytest.raises(isodb.IsodbError, match=message):
            call(db=db)
    assert db.read_bytes() == before
    assert list(db.parent.iterdir()) == [db]


def test_runs_outlive_their_sources_and_the_file_shrinks(run_db):
    metrics = isodb.sql("FROM term_metrics ORDER BY ALL", db=run_db).rows()
    isodb.load(db=run_db, expression=more_samples(run_db, 400))
    assert isodb.runs(db=run_db)["stale"].to_list() == [True]
    isodb.remove("more.csv", db=run_db)
    assert isodb.runs(db=run_db)["stale"].to_list() == [False]
    isodb.remove(*isodb.status(db=run_db).sources["path"], db=run_db)
    with writing(run_db) as warehouse:
        warehouse.execute("CREATE TABLE mine AS SELECT 7")
    run_db.chmod(0o640)
    before = fingerprint(run_db)

    sizes = isodb.compact(db=run_db)
    assert sizes["mb_after"].item() < sizes["mb_before"].item()
    assert fingerprint(run_db) == before
    assert run_db.stat().st_mode & 0o777 == 0o640
    assert isodb.sql("FROM mine", db=run_db).item() == 7
    after = isodb.sql("FROM term_metrics ORDER BY ALL", db=run_db).rows()
    assert after == [pytest.approx(row) for row in metrics]
    assert faults(run_db) == []
    assert_portable_and_commented(run_db)


DAMAGE = {
    "keys are unique": "INSERT INTO expression FROM expression LIMIT 1",
    "references lead somewhere": "DELETE FROM gene WHERE rowid = (SELECT min(rowid) FROM gene)",
    "the totals of TPM add up": "UPDATE expression SET tpm = tpm + 1 WHERE sample_key = 1",
    "a transcript has one key": """
        INSERT INTO transcript_name SELECT -1, min(transcript_id) FROM transcript""",
    "a sample has its own name": "UPDATE sample SET sample = 'one'",
    "a gene's isoforms are counted": "UPDATE gene SET n_isoforms = 99",
    "an exon ends after it starts": """
        INSERT INTO model_exon (source_key, transcript_id, exon_start, exon_end)
        VALUES (1, 'T', 9, 1)""",
    "TPM is finite and not negative": "UPDATE expression SET tpm = -1 WHERE sample_key = 2",
    "features are finite": "INSERT INTO feature_value VALUES (1, 1, 'inf')",
    "the ontology has no cycle": """
        INSERT INTO term_edge SELECT source_key, parent_id, go_id, relation
        FROM term_edge LIMIT 1""",
    "a term's genes are its parents' too": "DELETE FROM term_gene WHERE NOT direct",
    "a file's account adds up": "UPDATE source SET rows_read = -1",
    "a score belongs to a term and an isoform of its run": """
        DELETE FROM run_isoform WHERE isoform_index = 0""",
    "scores lie between 0 and 1": "UPDATE run_score SET relative_score = 2",
    "no parent scores below its child": "UPDATE run_score SET score = 1 - score",
    "an annotated gene keeps the term on an isoform": "UPDATE run_score SET call = 2",
    "a fragment is never called lost": "UPDATE run_isoform SET complete = false",
}


def test_check_passes_a_sound_warehouse_and_finds_each_fault(run_db):
    assert faults(run_db) == []
    with writing(run_db) as warehouse:
        warehouse.execute(";".join(DAMAGE.values()))
    assert set(faults(run_db)) == set(DAMAGE)
    with writing(run_db) as warehouse:
        warehouse.execute("DROP VIEW exons")
    result = CliRunner().invoke(app, ["check", "--db", str(run_db), "--format", "csv"])
    assert result.exit_code == 1
    assert "exons" in result.stdout


def test_the_driver_draws_no_progress_bar_outside_a_script(db):
    query = "SELECT current_setting('enable_progress_bar')"
    code = f"import isodb; print(isodb.sql({query!r}, db={str(db)!r}).item())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False"]


def test_check_counts_repeated_keys_exactly(db):
    keys = [-1, 0, 4095, 4096, 8191, 2**30, 4096, 4096, -1]
    with writing(db) as warehouse:
        warehouse.execute("INSERT INTO feature_value SELECT unnest($keys), 1, 0", {"keys": keys})
        warehouse.execute("INSERT INTO sample FROM sample LIMIT 2")
    repeats = isodb.check(db=db).row(by_predicate=pl.col("check") == "keys are unique", named=True)
    assert repeats["faults"] == 3 + 2
    assert set(repeats["places"].split(", ")) == {"feature_value", "sample"}


def test_check_finds_a_damaged_block(db):
    with reading(db) as warehouse:
        block = warehouse.value("SELECT max(block_id) FROM pragma_storage_info('expression')")
    with db.open("r+b") as file:
        file.seek(3 * 4096 + block * 262_144 + 100)
        file.write(b"damage")
    with pytest.raises(isodb.IsodbError, match="checksum"):
        isodb.check(db=db)


def assert_portable_and_commented(db):
    with reading(db) as warehouse:
        tags = warehouse.value("SELECT tags FROM duckdb_databases() WHERE NOT internal")
        columns = warehouse.query(
            "SELECT table_name, comment FROM duckdb_columns() WHERE NOT internal"
        )
    assert tags["storage_version"].startswith("v1.5")
    ours = columns.filter(pl.col("table_name").is_in([m.__tablename__ for m in tables() + views()]))
    assert ours["comment"].fill_null("").str.len_chars().min() > 0


def test_the_file_suits_older_duckdb_and_needs_no_network(loaded_db):
    assert_portable_and_commented(loaded_db)
    with reading(loaded_db) as warehouse:
        assert warehouse.value("SELECT current_setting('autoinstall_known_extensions')") is False
    assert not Path(f"{loaded_db}.wal").exists()


def test_the_orm_reads_every_model_and_joins(loaded_db):
    with isodb.session(loaded_db) as session:
        for model in [*tables(), *views()]:
            assert len(session.execute(select(model).limit(1)).all()) <= 1
        joined = select(func.count()).join_from(Isoforms, Genes, Isoforms.gene_id == Genes.gene_id)
        assert session.scalar(joined) == session.scalar(select(func.sum(Genes.n_isoforms))) > 0


def test_a_second_query_does_not_cut_the_first_short(db):
    names = pl.select(transcript_key=-pl.int_range(1, 5001), transcript_id=pl.lit("T"))
    with writing(db) as warehouse:
        warehouse.append(TranscriptName, names)
    with isodb.session(db) as session:
        first = session.scalars(select(TranscriptName).where(TranscriptName.transcript_key < 0))
        next(first)
        session.scalar(select(func.count()).select_from(Genes))
        assert len(list(first)) == 4999


def test_bulk_rows_are_part_of_the_transaction(db):
    before = fingerprint(db)
    with pytest.raises(ZeroDivisionError), writing(db) as warehouse:
        warehouse.append(TranscriptName, pl.DataFrame({"transcript_key": -1, "transcript_id": "T"}))
        raise ZeroDivisionError
    assert fingerprint(db) == before
