"""Pictures of mechanisms and of their solutions. Each function returns a matplotlib figure."""

from mechanisms.plots.pictures import four_bar, gallery, mode, save_picture
from mechanisms.plots.plane import roots

__all__ = ["four_bar", "gallery", "mode", "roots", "save_picture"]
