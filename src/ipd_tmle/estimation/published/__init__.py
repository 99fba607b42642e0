"""The models of Liu et al. (2021) for a drug, which also serve a pair of drugs."""
