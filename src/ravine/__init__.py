"""Train small neural networks on tables, fast, with an honest error."""

import lazy_loader

__version__ = "0.3.0"

# __init__.pyi lists the names. Each is imported on first use, so that `import ravine` stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
