"""One system with parameters, solved for many values."""
