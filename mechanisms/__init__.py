"""Every assembly mode of a parallel mechanism."""

import lazy_loader

# Lazily, so that the command's help needs neither sympy nor numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
