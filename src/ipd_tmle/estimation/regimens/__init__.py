"""Which regimens are compared, and the models of Siddique et al. (2019) for their scores and outcomes."""
