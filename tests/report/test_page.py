import re
import shutil
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import isodb
from isodb.cli import app
from isodb.report.gene_cards import with_drawings
from isodb.warehouse import writing

FIGURES = {
    *("accuracy-by-branch", "accuracy-by-size", "comparison", "divergence"),
    *("domain-adaptation", "domain-mixing", "expression-similarity"),
    *("microexon-roc", "microexon-transfer", "microexon-features", "microexon-structure"),
}


def ids_of(tag, page):
    return re.findall(rf'<{tag} id="([^"]+)"', page.read_text())


def test_a_full_warehouse_gives_every_section_and_figure(full_page):
    assert ids_of("section", full_page) == [
        *("findings", "data", "accuracy", "divergence-section", "microexons", "provenance")
    ]
    assert set(ids_of("figure", full_page)) == FIGURES
    saved = list((full_page.parent / "figures").iterdir())
    assert {path.stem for path in saved} == FIGURES
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in saved)


def test_the_headline_numbers_are_the_warehouses(full_page, full_db):
    losing = (
        "SELECT DISTINCT gene_id FROM isoform_functions WHERE run = 'default' AND call = 'lost'"
    )
    html = full_page.read_text()
    assert f"<b>{isodb.sql(losing, db=full_db).height}</b>genes have an isoform" in html
    assert f"<b>{isodb.evaluate('default', db=full_db)['auc'].item():.3f}</b>mean AUC" in html
    assert "These data are simulated" in html
    assert "This run is leaky" not in html


def test_the_floor_is_what_the_isoform_count_method_gets(full_page, loaded_db, tmp_path):
    db = shutil.copy(loaded_db, tmp_path / "own.duckdb")
    isodb.train(db=db, method="isoform-count")
    floor = isodb.evaluate(db=db)["auc"].item()
    assert f"counting isoforms alone gets {floor:.3f}" in full_page.read_text()


def test_the_page_fetches_nothing_and_names_no_folder(full_page, study):
    html = full_page.read_text()
    assert not re.findall(r"""(?:src=|href=|url\()["']?[^#"'b]""", html)
    assert str(study.folder) not in html


def test_a_leaky_run_is_marked_on_the_page_and_in_its_figures(full_db, full_page, tmp_path):
    assert "leak $1$ &lt;b&gt; (leaky)" in (full_page.parent / "figures/comparison.svg").read_text()
    page = isodb.write_report(tmp_path / "leaky.html", figures=tmp_path, db=full_db)
    assert "This run is leaky" in page.read_text()
    assert "is leaky" in (tmp_path / "accuracy-by-branch.svg").read_text()


def test_sections_without_data_are_left_out(study, tmp_path):
    table = shutil.copy(study.files["transcripts"][0], tmp_path / "tx2gene.tsv")
    isodb.load(transcripts=[table], db=tmp_path / "bare.duckdb")
    page = isodb.write_report(tmp_path / "bare.html", db=tmp_path / "bare.duckdb")
    assert ids_of("section", page) == ["findings", "data", "provenance"]
    assert "simulated" not in page.read_text()


def test_a_microexon_run_alone_is_reported_once(loaded_db, tmp_path):
    db = shutil.copy(loaded_db, tmp_path / "own.duckdb")
    isodb.train_microexons(db=db, methods=["svm"])
    page = isodb.write_report(tmp_path / "report.html", db=db)
    assert ids_of("section", page) == ["findings", "data", "microexons", "provenance"]
    assert page.read_text().count("<summary><b>microexons-1</b>") == 1


def test_a_run_outlives_its_gene_models_and_is_marked_stale(trained_db, tmp_path):
    db = shutil.copy(trained_db, tmp_path / "own.duckdb")
    with writing(db) as warehouse:
        warehouse.execute("DELETE FROM transcript; UPDATE source SET sha256 = 'changed'")
    html = isodb.write_report(tmp_path / "stale.html", db=db).read_text()
    assert "This run is stale" in html
    assert "Lost: simulated" in html


def test_the_command_saves_png_and_replaces_nothing_unasked(trained_db, tmp_path):
    page, taken = tmp_path / "report.html", tmp_path / "divergence.png"
    arguments = ["report", "-o", page, "--db", trained_db, "--figures", tmp_path]
    arguments = [*map(str, arguments), "--figure-format", "png"]
    taken.write_text("mine")
    assert "--force" in str(CliRunner().invoke(app, arguments).exception)
    assert list(tmp_path.iterdir()) == [taken]
    assert CliRunner().invoke(app, [*arguments, "--force"]).exit_code == 0
    assert taken.read_bytes().startswith(b"\x89PNG")


def test_bad_requests_are_refused(trained_db, tmp_path):
    with pytest.raises(isodb.IsodbError, match=r"must end in \.html"):
        isodb.write_report(trained_db, overwrite=True, db=trained_db)
    with pytest.raises(isodb.IsodbError, match="svg or png"):
        isodb.write_report(tmp_path / "report.html", figure_format="gif", db=trained_db)


@pytest.mark.parametrize(
    ("strand", "coding"),
    [("+", "M0 8H400M600 8H800"), ("-", "M1000 8H600M400 8H200")],
)
def test_exons_are_drawn_from_five_prime_on_a_shared_axis(strand, coding):
    """Exons of 120 bases are twice as wide as an intron, however long that is."""
    model = {"strand": strand, "cds_start": 0, "cds_end": 90_060}
    both, second = with_drawings(
        [
            model | {"exons": exons}
            for exons in ([[0, 120, 0], [90_000, 90_120, 0]], [[90_000, 90_120, 1]])
        ]
    )
    assert both["paths"]["coding"] == coding
    assert second["paths"]["microexon"] == second["paths"]["exon"]
    assert both["paths"]["exon"].endswith(second["paths"]["exon"])


def test_the_page_names_a_table_of_folds_without_its_path(loaded_db, tmp_path):
    db = shutil.copy(loaded_db, tmp_path / "copy.duckdb")
    sites = isodb.sql("FROM microindels ORDER BY position", db=db).head(40).with_row_index()
    models, folds = [], ["gene_id,fold"]
    for index, chromosome, start, end in sites[
        "index", "chromosome", "site_start", "site_end"
    ].rows():
        span = f"{start}\t{end}"
        models.append(f"G{index}\tT{index}\t{chromosome}\t+\t{span}\t{span}\t1\t{start},\t{end},")
        folds.append(f"G{index},{index % 2}")
    (tmp_path / "models.refFlat").write_text("\n".join(models) + "\n")
    (tmp_path / "families.csv").write_text("\n".join(folds) + "\n")
    isodb.load(db=db, transcripts=tmp_path / "models.refFlat")
    isodb.train_microexons(db=db, methods="svm", folds=tmp_path / "families.csv")
    html = isodb.write_report(tmp_path / "report.html", db=db).read_text()
    assert "families.csv" in html
    assert str(tmp_path) not in html
