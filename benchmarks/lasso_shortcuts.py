"""How far do the lasso's shortcuts move the example's estimates, in standard errors?

One imputed set is analysed twice with the paper's Super Learner: as shipped, and with glmnet for the lasso,
cross-validated over its whole path on ten new folds within each outer training set.
"""

import argparse
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from glmnet import LogitNet
from inputs import example
from threadpoolctl import threadpool_limits

from ipd_tmle.analysis import analyse_cohort
from ipd_tmle.arrays import Floats, Ints, Matrix, generator
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.load import parse_settings
from ipd_tmle.config.settings import Settings
from ipd_tmle.imputation.draw import impute
from ipd_tmle.intake.build import from_table
from ipd_tmle.learners.folds import assign_folds
from ipd_tmle.learners.training import Training


def cross_validated_glmnet(x: Matrix, outcome: Floats, folds: Ints) -> Floats:
    """The intercept and coefficients at the lowest cross-validated deviance."""
    whole = LogitNet(n_splits=0).fit(x, outcome)
    deviance = np.zeros(len(whole.lambda_path_))
    for fold in np.unique(folds):
        out = folds == fold
        fit = LogitNet(n_splits=0, lambda_path=whole.lambda_path_).fit(x[~out], outcome[~out])
        log_odds = fit.intercept_path_[0] + x[out] @ fit.coef_path_[0]
        loss = (np.logaddexp(0, log_odds) - outcome[out, None] * log_odds).sum(axis=0)
        deviance += np.pad(loss, (0, len(deviance) - len(loss)), mode="edge")
    best = deviance.argmin()
    return np.r_[whole.intercept_path_[0, best], whole.coef_path_[0, :, best]]


def nested_lasso(data: Training) -> Matrix:
    """A stand-in for `fit_lasso`. Inner folds are drawn by the same rule as outer ones."""
    x, rng = data.design[:, 1:], generator(1, "inner folds")
    coefficients = []
    for fold in range(len(data.folds)):
        rows = data.without(fold) > 0
        inner = assign_folds(data.outcome[rows], rng)
        coefficients.append(cross_validated_glmnet(x[rows], data.outcome[rows], inner))
    outer = np.repeat(np.arange(len(data.folds)), [rows.stop - rows.start for rows in data.folds])
    return np.array([*coefficients, cross_validated_glmnet(x, data.outcome, outer)])


def moves(cohort: Cohort, settings: Settings, drug: str) -> pd.Series:
    def estimates() -> pd.DataFrame:
        tables = analyse_cohort(
            cohort, settings.model_copy(update={"analyse": (drug,)}), ["modification"]
        ).tables
        return pd.concat([tables["effect_modification"], tables["average_effects"]], ignore_index=True)

    shipped = estimates()
    with patch("ipd_tmle.learners.library.fit_lasso", nested_lasso):
        exact = estimates()
    return (abs(shipped["estimate"] - exact["estimate"]) / exact["std_error"]).dropna()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drugs", nargs="*", default=["EMB", "AMK", "RIF"])
    table, config = example(method="published")
    settings = parse_settings(config)
    cohort = from_table(table, settings).cohort
    completed = cohort.completed(impute(cohort, settings.imputation_options(), 0).draws)
    complete = replace(
        completed, covariates=tuple(replace(one, missing=one.missing & False) for one in completed.covariates)
    )
    for drug in parser.parse_args().drugs:
        moved = moves(complete, settings, drug)
        print(f"{drug}: {len(moved)} estimates, median move {moved.median():.3f}, largest {moved.max():.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
