"""Other analyses of the same cohorts. None is tuned."""
