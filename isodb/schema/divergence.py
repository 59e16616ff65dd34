"""How far the functions of one gene's isoforms differ."""

from sqlalchemy.orm import Mapped

from isodb.schema.base import View, column
from isodb.schema.runs import LOST


class GeneDivergence(View):
    """The mean of 1 - simGIC between the kept terms of a gene's isoforms, pair by pair.

    One row a multi-isoform gene and a branch that it is annotated in.
    """

    __tablename__ = "gene_divergence"
    # An isoform keeps all that it has not lost, and losses are few, so only those are paired up.
    # Information is in whole numbers so that equal sets differ by exactly 0.
    __query__ = f"""
        WITH members AS NOT MATERIALIZED (
            SELECT name AS run, leaky, run_isoform.* FROM run_isoform JOIN run USING (run_key)
        ), calls AS NOT MATERIALIZED (
            SELECT run, gene_id, branch, isoform_index, term_index, judged, call = {LOST} AS lost,
                (information * 1e12)::BIGINT AS information
            FROM run_score
            JOIN members USING (run_key, isoform_index)
            JOIN run_term USING (run_key, term_index)
            WHERE gene_annotated
        ), sets AS NOT MATERIALIZED (
            SELECT * FROM (
                SELECT run, gene_id, branch, isoform_index, count(*) AS n_terms,
                    count(*) FILTER (judged) AS n_judged, sum(information)::BIGINT AS annotated,
                    sum(lost::INT * information)::BIGINT AS lost
                FROM calls GROUP BY run, gene_id, branch, isoform_index
            ) JOIN members USING (run, gene_id, isoform_index)
        ), both_lost AS (
            SELECT run, gene_id, branch, a.isoform_index AS one, b.isoform_index AS other,
                sum(a.information)::BIGINT AS information
            FROM calls AS a JOIN calls AS b USING (run, gene_id, branch, term_index)
            WHERE a.lost AND b.lost AND a.isoform_index < b.isoform_index
            GROUP BY ALL
        ), pairs AS (
            SELECT run, gene_id, branch, a.symbol, a.leaky, a.n_terms, a.n_judged,
                a.isoform_index AS one, b.isoform_index AS other, a.annotated,
                a.lost + b.lost AS lost, a.complete AND b.complete AS complete
            FROM sets AS a JOIN sets AS b USING (run, gene_id, branch)
            WHERE a.isoform_index < b.isoform_index
        )
        SELECT run, gene_id, symbol, branch, leaky, n_terms, n_judged,
            count(*) FILTER (complete) AS n_pairs,
            round(avg(distance) FILTER (complete AND n_judged > 0), 12) AS dissimilarity,
            round(avg(distance) FILTER (n_judged > 0), 12) AS with_fragments
        FROM (
            SELECT *, coalesce(information, 0) AS shared,
                (lost - 2 * shared) / greatest(annotated - shared, 1) AS distance
            FROM pairs LEFT JOIN both_lost USING (run, gene_id, branch, one, other)
        )
        GROUP BY run, gene_id, symbol, branch, leaky, n_terms, n_judged
    """
    run: Mapped[str] = column("The run's name", key=True)
    gene_id: Mapped[str] = column("The gene", key=True)
    symbol: Mapped[str | None] = column("Its symbol")
    branch: Mapped[str] = column("BP, MF or CC", key=True)
    dissimilarity: Mapped[float | None] = column(
        "0 to 1, over complete isoforms; NULL if there are not two, or no term could be judged"
    )
    with_fragments: Mapped[float | None] = column("The same over all isoforms")
    n_pairs: Mapped[int] = column("Pairs of complete isoforms")
    n_terms: Mapped[int] = column("The run's terms in this branch that the gene is annotated to")
    n_judged: Mapped[int] = column("Those that the model recognised in some isoform")
    leaky: Mapped[bool] = column("Held-out labels reached this run's training")
