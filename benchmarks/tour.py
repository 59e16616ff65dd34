"""Every command that works on a warehouse, timed from a cold start and as its Python call."""

import shutil
import time

import isodb
from benchmarks.harness import command, figure, load_options, sibling_pairs

_CALLS = "SELECT call, count(*) FROM isoform_functions GROUP BY call"
_RIVAL = "isoform-count"


def both_ways(name, arguments, call, db, *, changes=False):
    """Time a command and then `call(db)`. If they change the warehouse, the call gets a copy."""
    other = db.with_name("copy.duckdb") if changes else db
    if changes and db.exists():
        shutil.copy(db, other)
    measured = command(*arguments, "--db", db)
    started = time.perf_counter()
    call(other)
    figure(f"{name}, s", measured.seconds)
    figure(f"{name} from Python, s", time.perf_counter() - started)
    figure(f"{name}, peak GB", measured.gigabytes)
    if changes:
        other.unlink()
    return measured


def tour(label, files, folder):
    """Load `files`, which are the keywords of `isodb.load`, and return the measure of training."""
    db = folder / f"{label}.duckdb"
    for name in isodb.__all__:  # The API imports lazily, and a running program has paid for that.
        getattr(isodb, name)

    def timed(verb, *arguments, call=None, changes=False):
        function = call or (lambda db: getattr(isodb, verb.replace("-", "_"))(*arguments, db=db))
        return both_ways(f"{label}: {verb}", [verb, *arguments], function, db, changes=changes)

    timed("load", *load_options(files), call=lambda db: isodb.load(**files, db=db), changes=True)
    trained = timed("train", changes=True)
    means = isodb.evaluate(db=db).row(0, named=True)
    figure(f"{label}: mean auc of {means['terms']} terms", means["auc"])
    run, (transcript, term, other_term) = means["run"], _examples(db, folder)
    for verb in ("status", "runs", "check", "evaluate", "divergence", "expression-similarity"):
        timed(verb)
    timed("sql", _CALLS)
    timed("gene", transcript)
    timed("term", term)
    timed("why", transcript, term)
    timed("opposed", term, other_term)
    timed("switch", folder / "pairs.csv")
    timed("enrich", folder / "list.csv")
    timed(
        *("export", "isoform_functions", "-o", folder / f"{label}.parquet"),
        call=lambda db: isodb.export(folder / f"{label}2.parquet", view="isoform_functions", db=db),
    )
    timed(
        *("report", "-o", folder / f"{label}.html"),
        call=lambda db: isodb.write_report(folder / f"{label}2.html", db=db),
    )
    timed("domain-mixing", term)
    timed("predict", changes=True)
    isodb.train(db=db, method=_RIVAL, name=_RIVAL, terms=[term, other_term])
    timed("compare", run, _RIVAL)
    timed("delete-run", run, changes=True)
    annotations = isodb.sql("SELECT min(name) FROM sources WHERE kind = 'annotations'", db=db)
    timed("remove", annotations.item(), changes=True)
    timed("compact", changes=True)
    db.unlink()
    return trained


def _examples(db, folder):
    """Write up to 5,000 switches and 2,000 isoforms; return an isoform and two of its terms."""
    isoforms = isodb.sql("FROM scored_isoforms WHERE complete AND expressed ORDER BY ALL", db=db)
    ids = isoforms.select("transcript_id")
    pairs = sibling_pairs(isoforms).sample(fraction=1, shuffle=True, seed=0)
    pairs.head(5000).write_csv(folder / "pairs.csv", include_header=False)
    ids.sample(min(2000, len(ids) // 2), seed=0).write_csv(folder / "list.csv")
    annotated = """
        SELECT transcript_id, min(go_id), max(go_id) FROM isoform_functions
        JOIN genes USING (gene_id) WHERE gene_annotated AND complete AND n_isoforms > 2
        GROUP BY ALL HAVING count(*) > 1 ORDER BY ALL LIMIT 1
    """
    return isodb.sql(annotated, db=db).row(0)
