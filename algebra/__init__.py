"""Exact algebraic elimination: every solution of a polynomial system, with proofs."""

import lazy_loader

from algebra.runtime import pickling

# Lazily, so that a worker process loads only the modules that its call needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

pickling.register()
