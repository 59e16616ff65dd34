"""SQLAlchemy tables and views: the only definition of what is stored.

Importing this package registers every module in it, so a new table needs no list.
"""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
