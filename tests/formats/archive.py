"""Keep a tiny simulated warehouse of the current format: python -m tests.formats.archive"""

import lzma
from pathlib import Path
from tempfile import TemporaryDirectory

import isodb
from isodb.schema.base import FORMAT_VERSION
from isodb.simulation.study import simulate
from isodb.warehouse import writing

GENES = 80


def archived(version):
    return Path(__file__).with_name(f"format-{version}.duckdb.xz")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        db = Path(folder, "tiny.duckdb")
        isodb.load(simulate(folder, genes=GENES, samples=6).manifest, db=db)
        isodb.train(db=db, method="isoform-count")
        with writing(db) as warehouse:
            warehouse.execute(
                "UPDATE source SET path = replace(path, $at, ''), slot = replace(slot, $at, '')",
                {"at": folder},
            )
        isodb.compact(db=db)
        archived(FORMAT_VERSION).write_bytes(lzma.compress(db.read_bytes()))
