"""Which isoform carries which function, and which microexons matter.

Each command is one call here. `__init__.pyi` lists them; they are imported on first use, so that a
query never waits for torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
