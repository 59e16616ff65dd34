import shutil

import pytest

from isodb.warehouse import writing
from tests.loaders.bench import Bench


@pytest.fixture(scope="session")
def empty_db(tmp_path_factory):
    db = tmp_path_factory.mktemp("empty") / "empty.duckdb"
    with writing(db, create=True):
        return db


@pytest.fixture
def bench(tmp_path, empty_db):
    """A folder with an empty warehouse."""
    return Bench(tmp_path, shutil.copy(empty_db, tmp_path / "isodb.duckdb"))
