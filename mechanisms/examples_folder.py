"""Finds the example files, without importing anything slow."""

from pathlib import Path


def examples() -> dict[str, Path]:
    """By name. A wheel has them inside the package, and a checkout beside it."""
    package = Path(__file__).parent
    folder = package / "examples" if (package / "examples").is_dir() else package.parent / "examples"
    return {path.stem: path for path in sorted(folder.iterdir()) if path.suffix in (".toml", ".txt", ".urdf", ".xml")}
