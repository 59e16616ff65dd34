"""The page as headless Chromium shows it, from a local file."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import isodb
from isodb.warehouse import writing

CHROMIUM = shutil.which("chromium")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
HELPERS = """
    const all = (selector) => [...document.querySelectorAll(selector)];
    const visible = () => all("#genes details").filter((gene) => gene.offsetHeight);
    const type = (words) => {
        const box = document.getElementById("search");
        box.value = words;
        box.dispatchEvent(new Event("input"));
        return visible();
    };
"""
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


def in_browser(page, expression, folder):
    """The value of a JavaScript expression once the page's own script has run."""
    probe = folder / "probe.html"
    script = f"{{ {HELPERS} document.body.dataset.found = JSON.stringify({expression}) }}"
    probe.write_text(page.read_text().replace("</body>", f"<script>{script}</script></body>"))
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--window-size=600,900"]
    shown = subprocess.run(
        [*command, "--dump-dom", probe.as_uri()], capture_output=True, text=True, timeout=120
    )
    return json.loads(html.unescape(re.search('data-found="([^"]*)"', shown.stdout)[1]))


def test_genes_can_be_searched_and_figures_saved(full_page, full_db, tmp_path):
    divergent = isodb.divergence("default", db=full_db).genes
    gene_id = divergent["gene_id"].unique(maintain_order=True)[30]
    transcript = isodb.gene(gene_id, run="default", db=full_db).isoforms["transcript_id"][0]
    found = in_browser(
        full_page,
        f"""{{
            first: visible().length,
            more: (document.getElementById("more").click(), visible().length),
            none: type("no such gene").length,
            one: type({json.dumps(transcript.lower())}).map((gene) => gene.innerText),
            drawn: visible()[0].querySelector(".coding").getBoundingClientRect().width,
            unsaved: all("figure").length - all("figure a[download]").length,
            overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
        }}""",
        tmp_path,
    )
    (card,) = found.pop("one")
    assert gene_id in card
    assert "Lost: simulated" in card
    assert found.pop("drawn") > 50
    assert found == {"first": 15, "more": 60, "none": 0, "unsaved": 0, "overflow": 0}


def test_names_that_look_like_markup_stay_text(trained_db, tmp_path):
    db, name = shutil.copy(trained_db, tmp_path / "own.duckdb"), '"></script><i>A&B</i>'
    columns = ["run.name", "run_isoform.symbol", "run_term.term", "source.name"]
    with writing(db) as warehouse:
        for table, column in (each.split(".") for each in columns):
            warehouse.execute(f"UPDATE {table} SET {column} = $name", {"name": name})
    page = isodb.write_report(tmp_path / "report.html", db=db)
    shown = '[all("i").length, visible().length, all("#genes summary b")[0].textContent]'
    assert in_browser(page, shown, tmp_path) == [0, 15, name]
