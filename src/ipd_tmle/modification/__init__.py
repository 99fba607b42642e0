"""For whom each drug works better or worse (Liu et al., doi:10.1177/09622802211046383)."""
