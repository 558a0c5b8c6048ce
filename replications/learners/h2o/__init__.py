"""A private H2O server for each process."""
