"""What a kind of source provides, and the account that it keeps of each file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from isodb.files.text import existing
from isodb.identifiers import looks_like_date
from isodb.schema.base import Base
from isodb.warehouse import Warehouse

SET_ASIDE = "set aside"
NOTE = "note"
EXAMPLES = 3
A_DATE = "a date, which a spreadsheet made of a symbol"


@dataclass(frozen=True)
class Remark:
    outcome: str
    reason: str
    rows: int
    examples: str | None


@dataclass
class Source:
    """A file that is being loaded. Its reader fills in the account."""

    key: int
    path: Path
    name: str
    slot: str
    sha256: str
    is_sample: bool = False
    trust_tpm: bool = False
    format: str = "table"
    rows_read: int = 0
    released: str | None = None
    taxon: int | None = None
    id_list: str | None = None
    remarks: list[Remark] = field(default_factory=list)

    def remark(self, outcome: str, reason: str, rows: int, ids: Iterable[object] = ()) -> None:
        if rows:
            examples = sorted({str(each) for each in ids if each is not None})[:EXAMPLES]
            self.remarks.append(Remark(outcome, reason, rows, ", ".join(examples) or None))

    def note(self, reason: str, ids: pl.Series) -> None:
        """Say something of rows that are kept, given one id for each."""
        self.remark(NOTE, reason, len(ids), ids)

    def set_aside(self, rows: pl.DataFrame, where: pl.Expr, reason: str, id_: str) -> pl.DataFrame:
        """The rows without those where a condition holds; column `id_` gives the examples."""
        dropped = rows.select(where.fill_null(False)).to_series()
        self.remark(SET_ASIDE, reason, int(dropped.sum()), rows[id_].filter(dropped))
        return rows.filter(~dropped)

    def distinct(self, rows: pl.DataFrame, id_: str) -> pl.DataFrame:
        """The rows without `line`, and without those that repeat an earlier one."""
        repeats = ~pl.struct(pl.exclude("line")).is_first_distinct()
        return self.set_aside(rows, repeats, "repeats another row", id_).drop("line", strict=False)

    def without_dates(self, rows: pl.DataFrame, gene: str) -> pl.DataFrame:
        """The rows without those whose gene was made into a date by a spreadsheet."""
        return self.set_aside(rows, looks_like_date(pl.col(gene)), f"the gene is {A_DATE}", gene)

    def write(self, warehouse: Warehouse, table: type[Base], rows: pl.DataFrame) -> None:
        """Add rows to a table that has a `source_key`; they go when the source is removed."""
        warehouse.append(table, rows.with_columns(source_key=self.key))


@dataclass(frozen=True)
class InBulk:
    """Wraps a `store` that takes all of a load's files at once, because there may be thousands."""

    store: Callable[[Warehouse, list[Source]], None]


@dataclass(frozen=True)
class Kind:
    """One option of `isodb load`. List it in `registry.py`."""

    name: str
    store: Callable[[Warehouse, Source], None] | InBulk
    """Read a new file into tables."""
    resolve: Callable[[Warehouse], None] | None = None
    """Work out again whatever depends on other files."""
    follows: tuple[str, ...] | None = None
    """To save time: resolve only when these kinds or this one change, and it has sources."""
    resolves_when_empty: bool = False
    forget: Callable[[Warehouse, list[int]], None] | None = None
    """Delete the rows of these sources from tables that have no `source_key`."""
    files: Callable[[Path], list[Path]] = lambda path: [existing(path)]
    """The files that a path stands for."""
    label: Callable[[Path], str | None] = lambda _: None
    """The name of what a file holds, when two files may not hold the same: a sample, say."""
    per_sample: bool = False
    """Labels are samples: a source takes its sample's name, and two may have the same bytes."""
    read_by_runs: bool = True
