# What can be asked for by name. Any table can also be asked for by its path.


rule all:
    """Effect modification, the further questions, the regimens and the report."""
    default_target: True
    input:
        lambda w: everything(),


rule imputations:
    """Stop after the imputed sets."""
    input:
        outputs("cohort", "imputed"),


rule propensities:
    """Stop after the propensity scores."""
    input:
        outputs("cohort", "imputed", "scores"),


rule modification:
    """Only the effect modification and the average effects."""
    input:
        outputs("modification"),


rule regimens:
    """Only the regimens' tables."""
    input:
        outputs("regimens"),


rule regimen_methods:
    """All, and the grid of propensity scores and estimators."""
    input:
        lambda w: everything("regimen_methods"),


rule sensitivity:
    """All, and the sensitivity analyses."""
    input:
        lambda w: everything("sensitivity"),


rule calibration:
    """All, and the coverage and false discoveries to expect on this cohort."""
    input:
        lambda w: everything("calibration"),


rule simulations:
    """The simulation studies, which read no data."""
    input:
        outputs("simulations"),
