"""Exact Gröbner bases, and the ideals that elimination and Jacobians give."""
