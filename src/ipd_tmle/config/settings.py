"""The whole config, and each stage's share of it."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from ipd_tmle.config.data import DataSettings
from ipd_tmle.config.options import (
    EstimateOptions,
    Estimator,
    ImputationOptions,
    Imputer,
    LearnerName,
    Method,
    Part,
    Question,
    RegimenOptions,
    StudiedDrug,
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
    learners: tuple[LearnerName, ...] = Field(default=("lasso", "forward", "stepwise"), min_length=1)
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

    @property
    def outcome_learners(self) -> tuple[LearnerName, ...]:
        return self.learners

    def questions(self, part: Part) -> tuple[Question, ...]:
        """What one part of the results asks of the data."""
        if part == "regimens":
            chosen = RegimenOptions(
                **self.regimens.model_dump(include={"top", "compare", "score", "balance"})
            )
            return (Question("regimens", "the regimens", self.method, self.seed, regimens=chosen),)
        pairs = self.pairs if part == "further" else ()
        return (*map(self.question, self.analysed_drugs), *(self.question(*pair) for pair in pairs))

    def question(self, *drugs: str) -> Question:
        """The effect of one drug, or the joint effect of a pair."""
        studied = []
        for name in drugs:
            entry = self.drugs[name]
            within = None if entry.within is None else tuple(sorted(entry.within.items()))
            studied.append(StudiedDrug(name, within, entry.leave_out))
        kind: Literal["drug", "pair"] = "drug" if len(drugs) == 1 else "pair"
        return Question(kind, " and ".join(drugs), self.method, self.seed, tuple(studied))

    def sharing_outcome(self, question: Question) -> tuple[Question, ...]:
        """The questions that one fit of the outcome serves, this one among them."""
        return (question,)

    def modifiers_of(self, drug: str) -> tuple[str, ...]:
        names = (*self.covariates, *self.drugs) if self.modifiers is None else self.modifiers
        return tuple(name for name in names if name != drug)

    def variance_rule(self, *, of_regimens: bool = False) -> Variance:
        published: Variance = "unclustered" if of_regimens else "sandwich"
        return self.variance or ("jackknife" if self.method == "calibrated" else published)

    def estimate_options(self, question: Question) -> EstimateOptions:
        if question.kind == "regimens":
            return EstimateOptions(
                "tmle", self.variance_rule(of_regimens=True), truncation=self.regimens.truncation
            )
        options = EstimateOptions(self.estimator, self.variance_rule(), self.propensity_bound)
        if question.kind == "pair":
            return options
        drug = question.drug
        return replace(options, modifiers=self.modifiers_of(drug), keep_terms=self.drugs[drug].keep_terms)
