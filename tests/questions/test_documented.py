"""The manual's queries and commands, run as they are printed."""

import re
import shlex
from pathlib import Path

import pytest

import isodb
from tests.questions.handmade import invoke

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def commands(page):
    """Each command's arguments. A command runs on until a line starts with `isodb`."""
    text = "".join(blocks(page, "sh")).replace("\\\n", " ")
    before, *found = re.split(r"^isodb ", text, flags=re.MULTILINE)
    assert not before
    return list(map(shlex.split, found))


@pytest.mark.parametrize("query", blocks("recipes.md", "sql"), ids=lambda query: query[:40])
def test_a_recipe_finds_rows_in_the_simulated_study(trained_db, query):
    assert isodb.sql(query, db=trained_db).height
