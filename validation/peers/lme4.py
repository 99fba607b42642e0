"""A one-stage mixed model in R's lme4, with Wald intervals. It needs `Rscript` on the PATH."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.errors import InputError
from validation.methods import Config
from validation.peers.terms import SLOW_PEERS_DRUGS, columns, wald_rows


def lme4(cohort: Cohort, config: Config) -> pd.DataFrame:
    return wald_rows(lme4_fits(cohort, config))


def lme4_fits(cohort: Cohort, config: Config) -> pd.DataFrame:
    """Each drug's coefficients, with the `cpu_seconds` that its fit took."""
    if not shutil.which("Rscript"):
        raise InputError("The peer lme4 needs Rscript on the PATH, with the package lme4.")
    with TemporaryDirectory() as folder:
        terms = {}
        for drug in cohort.drugs[:SLOW_PEERS_DRUGS]:
            confounders, modifiers = columns(cohort, drug, config)
            terms[drug] = modifiers.columns
            products = pd.DataFrame(modifiers.to_numpy() * cohort.takes(drug)[:, None]).add_prefix("effect")
            table = pd.DataFrame(confounders.to_numpy()).add_prefix("x").join(products)
            table.assign(outcome=cohort.outcome, study=cohort.study).to_csv(
                Path(folder, f"{drug}.csv"), index=False
            )
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
        fits = [
            pd.read_csv(Path(folder, f"{drug}.csv.fit")).assign(drug=drug, term=names)
            for drug, names in terms.items()
        ]
    return pd.concat(fits, ignore_index=True)
