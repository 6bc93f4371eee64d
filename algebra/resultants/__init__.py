"""The matrices of Sylvester and Dixon, and solving by them without a Gröbner basis."""
