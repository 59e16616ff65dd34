import shutil

import pytest

from tests.questions import handmade


@pytest.fixture(scope="session")
def db(tmp_path_factory):
    """The handmade study, shared and read-only."""
    return handmade.build(tmp_path_factory.mktemp("handmade"))


@pytest.fixture
def own_db(db, tmp_path):
    return shutil.copy(db, tmp_path / "own.duckdb")
