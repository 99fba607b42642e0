"""The whole config, and each stage's share of it."""

from typing import Literal

from pydantic import Field

from ipd_tmle.config.data import DataSettings
from ipd_tmle.config.options import (
    EstimateOptions,
    Estimator,
    ImputationOptions,
    Imputer,
    InferenceOptions,
    Learner,
    Method,
    Question,
    Variance,
)
from ipd_tmle.config.regimens import Regimens


class Settings(DataSettings):
    results: str = "results"
    """The folder for this analysis's results."""
    modifiers: tuple[str, ...] | None = None
    """Covariates and drugs that may modify an effect. By default, every patient covariate and every drug."""
    analyse: tuple[str, ...] | None = None
    """The drugs to estimate; by default all. The rest still serve as confounders."""
    pairs: tuple[tuple[str, str], ...] = ()
    """Pairs of drugs whose joint effect and additive interaction to estimate."""
    regimens: Regimens = Regimens()
    method: Method = "calibrated"
    """`calibrated` gives intervals that hold; `published` does what the papers did."""
    imputations: int = Field(default=20, ge=2, le=1000)
    """The number of imputed sets. With nothing missing there is one fit."""
    imputations_per_job: int = Field(default=20, ge=1)
    """How many imputed sets one job fits. Lower it to spread a run over more nodes; it changes no number."""
    imputer: Imputer = "chained"
    """`chained` regressions, or `forest` for miceforest."""
    learners: tuple[Learner, ...] = Field(default=("lasso", "forward", "stepwise"), min_length=1)
    """The outcome Super Learner's library."""
    estimator: Estimator = "tmle"
    """`tmle`, or `aiptw` for augmented inverse probability weighting."""
    variance: Variance | None = None
    """By default `jackknife` when calibrated and `sandwich` when published; `unclustered` ignores studies."""
    propensity_bound: float | None = Field(default=None, gt=0, lt=0.5)
    """The least chance of taking a drug, or not, that a weight uses. By default, the method's own."""
    false_discovery_rate: float = Field(default=0.05, gt=0, lt=1)
    """The level of the Benjamini-Hochberg adjustment."""
    seed: int = 1
    """Seeds the imputations and the folds."""
    exposure: Literal["baseline", "ever"] = "ever"
    """Whether the drug columns record the starting regimen or any use. It changes the report's wording."""
    small_count: int = Field(default=5, ge=0)
    """Shared files hide counts under this, and round the rest to multiples of twice this. 0 turns it off."""
    calibration_replicates: int = Field(default=200, ge=2)
    """How many times `calibration` redraws the outcomes."""
    simulation_replicates: int | None = Field(default=None, ge=2)
    """How many cohorts each study under `simulations` draws. By default, each study's own number."""
    synthetic: bool = False
    """Label every output as coming from synthetic data."""
    truth: str | None = None
    """For synthetic data: a CSV of true values (`drug`, `term`, `truth`) to show beside the estimates."""

    @property
    def analysed_drugs(self) -> tuple[str, ...]:
        return tuple(drug for drug in self.drugs if self.analyse is None or drug in self.analyse)

    def imputation_options(self) -> ImputationOptions:
        return ImputationOptions(self.method, self.imputer, self.seed)

    def question(self, drug: str) -> Question:
        entry = self.drugs[drug]
        within = None if entry.within is None else tuple(sorted(entry.within.items()))
        return Question(drug, self.method, self.seed, within, entry.leave_out)

    def inference_options(self) -> InferenceOptions:
        variance = self.variance or ("jackknife" if self.method == "calibrated" else "sandwich")
        return InferenceOptions(self.estimator, variance, self.propensity_bound)

    def estimate_options(self, drug: str) -> EstimateOptions:
        names = (*self.covariates, *self.drugs) if self.modifiers is None else self.modifiers
        modifiers = tuple(name for name in names if name != drug)
        return EstimateOptions(self.inference_options(), modifiers, self.drugs[drug].keep_terms)
