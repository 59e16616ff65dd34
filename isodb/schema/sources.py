"""The files that were loaded."""

from sqlalchemy.orm import Mapped

from isodb.schema.base import View, column


class DataVersion(View):
    """One row, which changes whenever the sources that runs read do."""

    __tablename__ = "data_version"
    __query__ = "SELECT '' AS digest"
    digest: Mapped[str] = column("A digest of those sources' checksums", key=True)
