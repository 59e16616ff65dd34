"""The latest result of `isodb domain-mixing`, kept so that the report can draw it."""

from sqlalchemy.orm import Mapped

from isodb.schema.base import Base, View, column, real


class _Point:
    go_id: Mapped[str] = column("The term that the networks were trained for")
    adapted: Mapped[bool] = column("The network had domain adaptation", key=True)
    domain: Mapped[str] = column("gene or isoform", key=True)
    name: Mapped[str] = column("The gene's or the transcript's id", key=True)
    x: Mapped[float] = real("First t-SNE axis")
    y: Mapped[float] = real("Second t-SNE axis")
    mixing: Mapped[float] = real("The share of its nearest neighbours from the other domain")


class DomainPoint(_Point, Base):
    """A gene or isoform as DeepIsoFun's encoder sees it."""

    __tablename__ = "domain_point"
    data_version: Mapped[str] = column("What `data_version` gave when the inputs were read")


class DomainEmbedding(_Point, View):
    """t-SNE of encoded genes and isoforms, from `isodb domain-mixing`; empty once data change."""

    __tablename__ = "domain_embedding"
    __query__ = "FROM domain_point WHERE data_version = (FROM data_version)"
