"""`--expression`: TPM, from quantifiers' folders or from a matrix."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import numpy as np
import polars as pl
import pyarrow as pa

from isodb.errors import InputError
from isodb.files import text
from isodb.files.matrices import Block, read_matrix
from isodb.loaders import long_tables, quantifiers, tpm
from isodb.loaders.kind import NOTE, InBulk, Kind, Source
from isodb.progress import progress
from isodb.schema.expression import Expression, Sample
from isodb.warehouse import Warehouse

MAX_SAMPLES = 100_000
LOW_MAPPING_RATE = 0.7
_FILES_IN_A_BATCH = 32
_NO_GENES = dict.fromkeys(["gene_id", "symbol"], pl.lit(None, pl.String))


class _Samples:
    """Hands out keys to new samples, and lets no two have one name."""

    def __init__(self, warehouse: Warehouse):
        held = warehouse.query("SELECT sample, path FROM sample JOIN source USING (source_key)")
        self._files = dict(held.iter_rows())
        self.first_key = warehouse.value("SELECT coalesce(max(sample_key), 0) + 1 FROM sample")
        self.rows: list[tuple[int, int, str, float | None]] = []

    def add(self, source: Source, names: Sequence[str], mapping_rate: float | None = None) -> int:
        first = self.first_key + len(self.rows)
        if len(self._files) + len(names) > MAX_SAMPLES:
            raise InputError(source.path, f"a warehouse has a limit of {MAX_SAMPLES:,} samples.")
        for key, name in enumerate(names, first):
            if name in self._files:
                problem = f"there is already a sample {name}, from {self._files[name]}."
                raise InputError(source.path, f"{problem} Rename one, or `isodb remove` that file.")
            self._files[name] = source.path
            self.rows.append((key, source.key, name, mapping_rate))
        return first


def store(warehouse: Warehouse, sources: list[Source]) -> None:
    samples = _Samples(warehouse)
    one_sample = [source for source in sources if source.is_sample]
    for source in sources:
        if not source.is_sample:
            _store_matrix(warehouse, source, samples)
    batches = _sample_rows(warehouse, one_sample, samples)
    with progress("Reading samples", len(one_sample)) as advance:
        while batch := list(islice(batches, _FILES_IN_A_BATCH)):
            warehouse.append(Expression, pa.concat_tables(batch))
            advance(len(batch))
    schema = Sample.__table__.columns.keys()
    warehouse.append(
        Sample, pl.DataFrame(samples.rows, schema, orient="row", infer_schema_length=None)
    )
    _sum_copies(warehouse, samples.first_key, [source.id_list for source in sources])
    _add_to_totals(warehouse, f"sample_key >= {samples.first_key}", sign=1)


def _store_matrix(warehouse: Warehouse, source: Source, samples: _Samples) -> None:
    matrix = read_matrix(source.path)
    source.format = f"matrix of {len(matrix.names):,} samples"
    if not matrix.has_header:
        reason = "samples are named after the file, which has no header"
        source.remark(NOTE, reason, len(matrix.names), matrix.names)
    first = samples.add(source, matrix.names)
    blocks = tpm.checked(source, matrix.names, matrix.blocks)
    rows = long_tables.store_blocks(warehouse, source, blocks, Expression, first)
    _note_copies(source, _copies(long_tables.store_id_list(warehouse, source, rows)))


def _read_ahead(sources: list[Source]) -> Iterator[tuple[Source, quantifiers.Quantified]]:
    coming: deque[tuple[Source, Future[quantifiers.Quantified]]] = deque()
    waiting = iter(sources)
    with ThreadPoolExecutor(min(pl.thread_pool_size(), 8)) as pool:
        while True:
            for source in islice(waiting, _FILES_IN_A_BATCH - len(coming)):
                coming.append((source, pool.submit(quantifiers.read, source)))
            if not coming:
                return
            source, reading = coming.popleft()
            yield source, reading.result()


def _sample_rows(
    warehouse: Warehouse, sources: list[Source], samples: _Samples
) -> Iterator[pa.Table]:
    """Most samples list the same transcripts as the one before, so their keys are known."""
    listed, id_list, keys, copies = pl.DataFrame(), None, np.empty(0), pl.Series()
    for source, sample in _read_ahead(sources):
        if not sample.rows.equals(listed):
            listed = sample.rows
            rows = listed.with_columns(**{k: v for k, v in _NO_GENES.items() if k not in listed})
            keys = long_tables.row_keys(warehouse, source, rows)
            copies = _copies(long_tables.store_id_list(warehouse, source, rows))
            id_list = source.id_list
        source.id_list = id_list
        _note_copies(source, copies)
        if sample.mapping_rate is not None and sample.mapping_rate < LOW_MAPPING_RATE:
            reason = f"samples with a mapping rate under {LOW_MAPPING_RATE}: see --min-mapping-rate"
            source.remark(NOTE, reason, 1, [source.name])
        block = Block(sample.rows, sample.tpm[:, None])
        tpm.refuse_negative(source, [source.name], block)
        tpm.refuse_over_a_million(source, [source.name], block.values.sum(axis=0))
        key = samples.add(source, [source.name], sample.mapping_rate)
        yield long_tables.long_rows(Expression, keys, key, block.values)


def _copies(listed: pl.DataFrame) -> pl.Series:
    return listed.filter(pl.col("rows") > 1)["transcript_id"]


def _note_copies(source: Source, copies: pl.Series) -> None:
    reason = "transcripts whose copies or versions are summed"
    source.remark(NOTE, reason, len(copies), copies.head())


def _sum_copies(warehouse: Warehouse, first_sample: int, id_lists: list[str | None]) -> None:
    warehouse.execute(
        """
        CREATE OR REPLACE TEMP TABLE copied AS
        SELECT DISTINCT transcript_key FROM listed_transcript JOIN transcript_name
        USING (transcript_id) WHERE rows > 1 AND list_contains($lists, id_list)
        """,
        {"lists": list(set(id_lists))},
    )
    copies = f"expression WHERE sample_key >= {first_sample} AND transcript_key IN (FROM copied)"
    if warehouse.value("SELECT count(*) FROM copied"):
        warehouse.execute(f"""
            CREATE OR REPLACE TEMP TABLE summed AS
            SELECT transcript_key, sample_key, sum(tpm) AS tpm FROM {copies} GROUP BY ALL;
            DELETE FROM {copies};
            INSERT INTO expression BY NAME FROM summed ORDER BY sample_key, transcript_key
        """)


def _add_to_totals(warehouse: Warehouse, samples: str, *, sign: int) -> None:
    warehouse.execute(f"""
        CREATE OR REPLACE TEMP TABLE total AS
        SELECT transcript_key, sum(COLUMNS(* EXCLUDE transcript_key)) FROM (
            FROM expression_total
            UNION ALL BY NAME
            SELECT transcript_key, {sign} * sum((tpm::DOUBLE * 1e6)::BIGINT) AS micro_tpm,
                {sign} * count(*) AS n_measured, {sign} * sum((tpm >= 1)::INTEGER) AS n_expressed
            FROM expression WHERE {samples} GROUP BY transcript_key
        ) GROUP BY transcript_key HAVING sum(n_measured) > 0;
        DELETE FROM expression_total;
        INSERT INTO expression_total FROM total
    """)


def forget(warehouse: Warehouse, source_keys: list[int]) -> None:
    warehouse.execute(
        """
        CREATE OR REPLACE TEMP TABLE gone AS
        SELECT sample_key FROM sample WHERE list_contains($gone, source_key)
        """,
        {"gone": source_keys},
    )
    samples = "sample_key IN (FROM gone)"
    _add_to_totals(warehouse, samples, sign=-1)
    warehouse.execute(f"DELETE FROM expression WHERE {samples}")
    long_tables.forget_id_lists(warehouse, source_keys)


KIND = Kind(
    "expression",
    InBulk(store),
    resolve=lambda warehouse: long_tables.account_for_lists(warehouse, "expression"),
    forget=forget,
    files=lambda path: quantifiers.sample_files(path) if path.is_dir() else [text.existing(path)],
    label=quantifiers.sample_name,
    per_sample=True,
)
