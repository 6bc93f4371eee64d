"""From a System to its solutions: representation, roots, certificates, verification."""
