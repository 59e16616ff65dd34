"""Telling TPM from the counts, logarithms and faults that are often given in its place."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from isodb.errors import InputError
from isodb.files.matrices import Block
from isodb.loaders.kind import Source

_MILLION = 1e6
_ROUNDING = 0.02
_HIGHEST_LOGARITHM = 20  # log2 of a million
_VALUES_THAT_TELL_COUNTS = 200
_ROWS_THAT_TELL_LOGARITHMS = 500
_VALUES_LOOKED_AT = 100_000


@dataclass
class _Seen:
    sums: np.ndarray
    rows: int = 0
    highest: float = 0
    positive: int = 0
    whole: int = 0


def checked(source: Source, samples: list[str], blocks: Iterator[Block]) -> Iterator[Block]:
    """Pass the blocks on, and refuse them if they are not TPM."""
    seen = _Seen(np.zeros(len(samples)))
    for block in blocks:
        refuse_negative(source, samples, block)
        values = np.nan_to_num(block.values) if np.isnan(block.values).any() else block.values
        seen.sums += values.sum(axis=0, dtype=np.float64)
        seen.rows += len(values)
        seen.highest = max(seen.highest, values.max())
        if seen.positive < _VALUES_LOOKED_AT:
            positive = values[values > 0]
            seen.positive += len(positive)
            seen.whole += np.count_nonzero(positive % 1 == 0)
        refuse_over_a_million(source, samples, seen.sums)
        yield block
    if seen.sums.max() < _MILLION * (1 - _ROUNDING):
        if seen.positive >= _VALUES_THAT_TELL_COUNTS and 2 * seen.whole > seen.positive:
            _doubt(source, "most values are whole numbers, as read counts are")
        if seen.rows >= _ROWS_THAT_TELL_LOGARITHMS and 0 < seen.highest <= _HIGHEST_LOGARITHM:
            _doubt(source, f"no value is above {seen.highest:.3g}, as with logarithms")


def refuse_negative(source: Source, samples: list[str], block: Block) -> None:
    if (negative := block.values < 0).any():
        row, column = np.argwhere(negative)[0]
        raise InputError(
            source.path,
            f"sample {samples[column]} has the negative value {block.values[row, column]:g} for "
            f"{block.rows['transcript_id'][int(row)]}. Give TPM, not logged or centred.",
        )


def refuse_over_a_million(source: Source, samples: list[str], sums: np.ndarray) -> None:
    if sums.max() > _MILLION * (1 + _ROUNDING):
        _doubt(source, f"sample {samples[sums.argmax()]} sums to over a million, as read counts do")


def _doubt(source: Source, sign: str) -> None:
    if not source.trust_tpm:
        problem = f"this does not look like TPM: {sign}."
        raise InputError(source.path, f"{problem} Give TPM; if it is, add --trust-tpm.")
