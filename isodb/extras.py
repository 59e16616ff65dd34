"""Libraries that come with an optional extra."""

from importlib import import_module
from types import ModuleType

from isodb.errors import IsodbError


def require(module: str, *, extra: str) -> ModuleType:
    """Import a library, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise IsodbError(
            f"This needs {module}, which comes with the {extra} extra. "
            f'In the isodb folder, run: pip install ".[{extra}]"'
        ) from error
