"""From what people type to a System."""
