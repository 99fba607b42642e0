"""DoubleML's interactive model with LightGBM, and its best linear predictor of the effect."""

import warnings

import numpy as np
import pandas as pd

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.errors import InputError
from validation.methods import Config
from validation.peers.terms import SLOW_PEERS_DRUGS, columns, wald_rows


def double_ml(cohort: Cohort, config: Config) -> pd.DataFrame:
    """Folds are of patients, and standard errors are clustered by study."""
    try:
        import doubleml
    except ModuleNotFoundError:
        raise InputError("The peer doubleml is not installed. Run: pip install '.[peers]'") from None
    from lightgbm import LGBMClassifier, LGBMRegressor
    from sklearn.model_selection import KFold

    trees = {"n_jobs": 1, "verbose": -1}
    outcome = (LGBMRegressor if cohort.continuous_outcome else LGBMClassifier)(**trees)
    folds = list(KFold(5, shuffle=True, random_state=config["seed"]).split(cohort.study))
    fits = []
    for drug in cohort.drugs[:SLOW_PEERS_DRUGS]:
        confounders, modifiers = columns(cohort, drug, config)
        data = doubleml.DoubleMLData.from_arrays(
            confounders.to_numpy(), cohort.outcome, cohort.takes(drug) * 1.0
        )
        model = doubleml.DoubleMLIRM(data, outcome, LGBMClassifier(**trees), draw_sample_splitting=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a notice for each fold with propensities near 0 or 1
            model.set_sample_splitting(folds).fit()
        summary = model.cate(modifiers, cov_type="cluster", cov_kwds={"groups": cohort.study}).summary
        values = {"estimate": np.asarray(summary["coef"]), "std_error": np.asarray(summary["std err"])}
        fits.append(pd.DataFrame({"drug": drug, "term": modifiers.columns, **values}))
    return wald_rows(pd.concat(fits, ignore_index=True))
