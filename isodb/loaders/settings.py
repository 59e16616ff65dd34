"""Options of a load that later loads keep to."""

import polars as pl

from isodb.schema.sources import Setting
from isodb.warehouse import Warehouse


def setting(warehouse: Warehouse, name: str) -> str | None:
    return warehouse.value("SELECT value FROM setting WHERE name = $name", {"name": name})


def change_setting(warehouse: Warehouse, name: str, value: str | None) -> None:
    """Store a value, or None for the default."""
    warehouse.execute("DELETE FROM setting WHERE name = $name", {"name": name})
    if value is not None:
        warehouse.append(Setting, pl.DataFrame({"name": [name], "value": [value]}))
