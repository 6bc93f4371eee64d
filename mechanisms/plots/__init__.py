"""Pictures of mechanisms and of their solutions. Each function returns a matplotlib figure."""

from mechanisms.plots.pictures import four_bar, gallery, mode
from mechanisms.plots.plane import roots

__all__ = ["four_bar", "gallery", "mode", "roots"]
