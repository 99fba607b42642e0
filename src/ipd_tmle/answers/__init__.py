"""From the fits to an answer in each imputed set, and from those answers to the result tables."""
