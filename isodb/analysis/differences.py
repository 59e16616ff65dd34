"""The functions that are gained and lost from one isoform to another."""

import polars as pl

from isodb.stored_runs import StoredRun
from isodb.warehouse import Warehouse


def changes_between(
    warehouse: Warehouse, run: StoredRun, pairs: pl.DataFrame, *, all_terms: bool
) -> pl.DataFrame:
    """The changes for each `from_isoform` and `to_isoform`: annotated and largest first."""
    changes = warehouse.query(
        """
        WITH directed AS (
            SELECT from_isoform, to_isoform, 'lost' AS change,
                from_isoform AS with_isoform, to_isoform AS without_isoform FROM pairs
            UNION
            SELECT from_isoform, to_isoform, 'gained', to_isoform, from_isoform FROM pairs
        )
        SELECT from_isoform, to_isoform, change, go_id, term, branch, gene_annotated,
            if(change = 'lost', with_score, without_score) AS from_score,
            if(change = 'lost', without_score, with_score) AS to_score
        FROM directed JOIN function_differences USING (with_isoform, without_isoform)
        WHERE run = $run
        """,
        {"run": run.name},
        pairs=pairs.select("from_isoform", "to_isoform"),
    )
    return warehouse.query(
        """
        WITH implied AS (
            SELECT from_isoform, to_isoform, change, gene_annotated, ancestor_id AS go_id
            FROM changes JOIN term_ancestors USING (go_id)
            WHERE ancestor_id != go_id AND NOT $all_terms
        )
        SELECT changes.*, auc FROM changes
        ANTI JOIN implied USING (from_isoform, to_isoform, change, gene_annotated, go_id)
        LEFT JOIN (FROM term_metrics WHERE run = $run) USING (go_id)
        ORDER BY gene_annotated DESC, abs(from_score - to_score) DESC, go_id
        """,
        {"run": run.name, "all_terms": all_terms},
        changes=changes,
    )
