"""Bodies and joints. Every description of a mechanism becomes a `Linkage`."""
