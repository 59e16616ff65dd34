"""How quickly a biologist's questions are answered, and how often `enrich` cries wolf."""

import contextlib
import io

import polars as pl

import isodb
from benchmarks.harness import command, figure, sibling_pairs, trained_human_warehouse

RUN = "default"
LISTS_OF_A_KIND = 10
NOMINAL = 0.05


def run(data, work):
    db = trained_human_warehouse(data, work)
    isoforms = isodb.sql(
        """
        SELECT *, count(*) OVER (PARTITION BY gene_id) AS siblings FROM scored_isoforms
        WHERE run = $run QUALIFY expressed ORDER BY transcript_id
        """,
        {"run": RUN},
        db=db,
    )
    timings(db, isoforms, work)
    false_positives(db, isoforms)


def timings(db, isoforms, work):
    complete = isoforms.filter("complete")
    pairs = sibling_pairs(complete).sample(5000, seed=0)
    pairs.write_csv(work / "pairs.csv", include_header=False)
    isoforms.select("transcript_id").sample(2000, seed=0).write_csv(work / "list.csv")
    largest = complete["gene_id"].mode().min()
    for name, arguments, target in [
        ("gene BCL2L1", ["gene", "BCL2L1"], 1.5),
        ("gene, the one with most complete isoforms", ["gene", largest], 1.5),
        ("term, apoptotic process", ["term", "apoptotic process"], 1.5),
        ("term, cytoplasm", ["term", "cytoplasm"], 1.5),
        ("switch, 5,000 pairs", ["switch", work / "pairs.csv"], 5),
        ("switch, macrophage to colon", ["switch", "--groups", "macrophage", "colon"], None),
        ("enrich, 2,000 isoforms", ["enrich", work / "list.csv"], 5),
    ]:
        seconds = command(*arguments, "--run", RUN, "--db", db).seconds
        figure(f"{name}: seconds from a cold start", seconds, at_most=target)


def false_positives(db, isoforms):
    large = isoforms.filter(pl.col("siblings") >= 10)
    kinds = {
        "2,000 isoforms": lambda seed: isoforms.sample(2000, seed=seed),
        "50 isoforms": lambda seed: isoforms.sample(50, seed=seed),
        "2,000 isoforms of genes with 10 or more": lambda seed: large.sample(2000, seed=seed),
        "one isoform each of 1,000 genes": lambda seed: of_genes(isoforms, 1000, seed, each=1),
        "all isoforms of 200 genes with 10 or more": lambda seed: of_genes(large, 200, seed),
    }
    with_a_discovery = []
    for kind, draw in kinds.items():
        lists = (draw(seed)["transcript_id"] for seed in range(LISTS_OF_A_KIND))
        with contextlib.redirect_stderr(io.StringIO()):
            results = [isodb.enrich(each, run=RUN, db=db).terms for each in lists]
        rate = pl.concat(results)["p_value"].le(NOMINAL).mean()
        figure(f"enrich, {kind}: share of p <= {NOMINAL}", rate, at_most=NOMINAL)
        with_a_discovery += [terms["fdr"].min() <= NOMINAL for terms in results]
    share = sum(with_a_discovery) / len(with_a_discovery)
    figure(f"enrich: share of those lists with any FDR <= {NOMINAL}", share, at_most=NOMINAL)


def of_genes(isoforms, n_genes, seed, each=1000):
    genes = isoforms["gene_id"].unique().sort().sample(n_genes, seed=seed)
    chosen = isoforms.filter(pl.col("gene_id").is_in(genes.implode()))
    return chosen.sample(fraction=1, shuffle=True, seed=seed).group_by("gene_id").head(each)
