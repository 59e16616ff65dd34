"""Genes, their isoforms, and the other ids that they go by."""

from sqlalchemy.orm import Mapped

from isodb.schema.base import Base, View, column
from isodb.schema.sources import source_key


def transcript_key() -> Mapped[int]:
    return column("The transcript", key=True, refers="transcript_name.transcript_key")


class TranscriptName(Base):
    """Every transcript that was ever named, with or without a gene. Its key never changes."""

    __tablename__ = "transcript_name"
    transcript_key: Mapped[int] = column("Depends on the order of loading", key=True)
    transcript_id: Mapped[str] = column("The id, without an accession's version")


class TranscriptLink(Base):
    """What a file says of a transcript's gene and protein."""

    __tablename__ = "transcript_link"
    source_key: Mapped[int] = source_key()
    precedence: Mapped[int] = column("Lower wins: a table, a GTF, MANE, a quantifier, a symbol")
    transcript_id: Mapped[str] = column("The transcript", key=True)
    gene_id: Mapped[str | None] = column("Its gene", key=True)
    other_gene_id: Mapped[str | None] = column("The gene in another database", key=True)
    symbol: Mapped[str | None] = column("The gene's symbol", key=True)
    protein_id: Mapped[str | None] = column("Its protein", key=True)


class CrossReference(Base):
    """An id that an id map ties to one of its entries."""

    __tablename__ = "cross_reference"
    source_key: Mapped[int] = source_key()
    entry: Mapped[str] = column("A UniProt accession or an Entrez gene", key=True)
    external_id: Mapped[str] = column("The other id, or the entry itself", key=True)
    system: Mapped[str] = column("What kind of id that is", key=True)


class _Structure:
    chromosome: Mapped[str | None] = column("As chr2; a scaffold keeps its name")
    strand: Mapped[str | None] = column("+ or -")
    cds_start: Mapped[int | None] = column("Lowest coding position, from 0")
    cds_end: Mapped[int | None] = column("Past the highest; the CDS includes the stop codon")
    cds_phase: Mapped[int | None] = column("Coding bases before the first whole codon")
    protein_length: Mapped[int | None] = column("Residues; 0 if known to be non-coding")
    complete: Mapped[bool] = column("False where there is evidence of a fragment")
    decay: Mapped[bool] = column("Complete, and stops over 50 nt before the last junction")


class GeneModel(_Structure, Base):
    """A transcript's primary placement in one file."""

    __tablename__ = "gene_model"
    source_key: Mapped[int] = source_key()
    transcript_id: Mapped[str] = column("The transcript", key=True)
    first_base: Mapped[int] = column("Its lowest position, from 0")


class _Exon:
    transcript_id: Mapped[str] = column("The transcript", key=True)
    exon_start: Mapped[int] = column("Lowest position, from 0", key=True)
    exon_end: Mapped[int] = column("Past the highest position")


class ModelExon(_Exon, Base):
    """An exon of a gene model."""

    __tablename__ = "model_exon"
    source_key: Mapped[int] = source_key()


class _Gene:
    gene_id: Mapped[str] = column("The gene", key=True)
    symbol: Mapped[str | None] = column("Its symbol, which another gene may share")
    n_isoforms: Mapped[int] = column("Its transcripts")


class Gene(_Gene, Base):
    """A gene that has a transcript."""

    __tablename__ = "gene"


class Transcript(_Structure, Base):
    """An isoform: a transcript that has a gene."""

    __tablename__ = "transcript"
    transcript_key: Mapped[int] = transcript_key()
    transcript_id: Mapped[str] = column("The isoform")
    gene_id: Mapped[str] = column("Its gene", refers="gene.gene_id")
    protein_id: Mapped[str | None] = column("Its protein")
    model_source: Mapped[int | None] = column("Its gene model's file", refers="source.source_key")


class GeneAlias(Base):
    """An id that leads to a gene."""

    __tablename__ = "gene_alias"
    external_id: Mapped[str] = column("The id", key=True)
    system: Mapped[str] = column("What kind of id it is", key=True)
    gene_id: Mapped[str] = column("The gene", key=True, refers="gene.gene_id")
    route: Mapped[str] = column("How the two were joined")


class IsoformAlias(Base):
    """An id that leads to an isoform: its own, its protein's, or a UniProt isoform's."""

    __tablename__ = "isoform_alias"
    alias: Mapped[str] = column("The id", key=True)
    transcript_key: Mapped[int] = column(
        "The isoform", key=True, refers="transcript.transcript_key"
    )


class Genes(_Gene, View):
    """One row a gene."""

    __tablename__ = "genes"
    __query__ = "FROM gene"


class Isoforms(_Structure, View):
    """One row a transcript that has a gene."""

    __tablename__ = "isoforms"
    __query__ = """
        SELECT *, micro_tpm / 1e6 / n_measured AS mean_tpm, n_expressed > 0 AS expressed
        FROM transcript JOIN gene USING (gene_id) LEFT JOIN expression_total USING (transcript_key)
    """
    transcript_id: Mapped[str] = column("The isoform", key=True)
    gene_id: Mapped[str] = column("Its gene")
    symbol: Mapped[str | None] = column("The gene's symbol")
    protein_id: Mapped[str | None] = column("Its protein")
    mean_tpm: Mapped[float | None] = column("Mean TPM over the samples that measured it")
    expressed: Mapped[bool | None] = column("At least 1 TPM in some sample; NULL if unmeasured")


class Exons(_Exon, View):
    """The exons of each isoform."""

    __tablename__ = "exons"
    __query__ = """
        SELECT model_exon.*, chromosome, strand FROM model_exon JOIN transcript
        ON transcript.transcript_id = model_exon.transcript_id AND source_key = model_source
    """
    chromosome: Mapped[str] = column("As chr2; a scaffold keeps its name")
    strand: Mapped[str] = column("+ or -")


class CodingExons(View):
    """The part of each exon that lies in its isoform's coding sequence."""

    __tablename__ = "coding_exons"
    __query__ = """
        SELECT transcript_id, greatest(exon_start, cds_start) AS coding_start,
            least(exon_end, cds_end) AS coding_end
        FROM exons JOIN transcript USING (transcript_id)
        WHERE exon_end > cds_start AND exon_start < cds_end
    """
    transcript_id: Mapped[str] = column("The isoform", key=True)
    coding_start: Mapped[int] = column("0-based", key=True)
    coding_end: Mapped[int] = column("Exclusive")


class IdMappings(View):
    """The other ids of each gene, and of its transcripts and proteins."""

    __tablename__ = "id_mappings"
    __query__ = "SELECT *, system AS source FROM gene_alias WHERE external_id != gene_id"
    external_id: Mapped[str] = column("The other id", key=True)
    source: Mapped[str] = column("Its kind: UniProt, Entrez, symbol, transcript, ...", key=True)
    gene_id: Mapped[str] = column("The gene", key=True)
    route: Mapped[str] = column("How the two were joined")
