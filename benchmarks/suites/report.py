"""The report on the human set, with a default run."""

from benchmarks.harness import command, figure, trained_human_warehouse


def run(data, work):
    db, page = trained_human_warehouse(data, work), work / "report.html"
    measured = command("report", "default", "--db", db, "-o", page, "--force")
    figure("report, s", measured.seconds, at_most=60)
    figure("report, MB", page.stat().st_size / 1e6, at_most=10)
