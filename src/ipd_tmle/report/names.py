"""What the reader sees in place of the names of drugs, covariates, terms and regimens."""

import re
from dataclasses import dataclass
from typing import Self

import pandas as pd

from ipd_tmle.config.settings import Settings
from ipd_tmle.describe.power import AVERAGE
from ipd_tmle.describe.tables import MEASURED, MISSING
from ipd_tmle.modification.support import INTERCEPT
from ipd_tmle.report.numbers import measure


@dataclass(frozen=True)
class Term:
    label: str
    where: str = ""  # completes "The drug works better ..."
    contrast: str = ""  # completes "Its effect is 50 higher ..."
    groups: tuple[str, str, str] | None = None  # the variable, its level and its reference level


@dataclass(frozen=True)
class Names:
    drugs: dict[str, str]
    covariates: dict[str, str]
    levels: dict[str, list[str]]  # by covariate, the reference first; none for a measurement
    spreads: dict[str, float]

    @classmethod
    def of(cls, settings: Settings, characteristics: pd.DataFrame) -> Self:
        rows = characteristics[characteristics["role"].isin(["covariate", "study_covariate"])]
        levels = rows[~rows["level"].isin([MISSING, MEASURED])].groupby("variable")["level"].agg(list)
        covariates = {**settings.covariates, **settings.study_covariates}
        return cls(
            drugs={name: entry.label or name for name, entry in settings.drugs.items()},
            covariates={name: entry.label or name for name, entry in covariates.items()},
            levels={str(name): values for name, values in levels.items()},
            spreads={str(k): v for k, v in rows[rows["level"] == MEASURED][["variable", "sd"]].to_numpy()},
        )

    def label(self, name: str) -> str:
        return self.drugs.get(name) or self.covariates.get(name, name)

    def is_yes_no(self, variable: str) -> bool:
        return self.levels.get(variable) == ["no", "yes"]

    def term(self, term: str) -> Term:
        if term in self.drugs:
            where = f"in patients who also take {self.drugs[term]}"
            return Term(f"With {self.drugs[term]}", where, "than in those who do not", (term, "yes", "no"))
        if term in self.spreads:
            label, step = self.label(term), measure(self.spreads[term])
            contrast = f"for each rise of {step or 'one standard deviation'} in {label}"
            return Term(f"{label}, per {step or 'SD'}", f"as {label} rises", contrast)
        for variable, levels in self.levels.items():
            label = self.label(variable)
            for level in levels[1:]:
                if term not in (variable, f"{variable}={level}"):
                    continue
                groups = variable, level, levels[0]
                if self.is_yes_no(variable):
                    return Term(label, f"in the “{label}” group", "than in other patients", groups)
                where, contrast = f"in the “{label}: {level}” group", f"than in the “{levels[0]}” group"
                return Term(f"{label}: {level} vs {levels[0]}", where, contrast, groups)
        return Term({AVERAGE: "Average effect", INTERCEPT: "Reference patient"}.get(term, term))

    def finding(self, drug: str, term: str) -> str:
        """One estimate among those of many drugs."""
        what = f"with {self.drugs[term]}" if term in self.drugs else f"by {self.term(term).label}"
        return f"{self.label(drug)}, {'average effect' if term == AVERAGE else what}"

    def confounder(self, column: str) -> str:
        """A column of the adjustment set."""
        drug = column.removeprefix("resistant to ")
        if drug != column and drug in self.drugs:
            return f"Resistant to {self.drugs[drug]}"
        return self.label(column) if column in self.spreads else self.term(column).label

    def regimen(self, regimen: str, *, in_full: bool = False) -> str:
        """A drug's own name may hold a plus sign, so the parts are matched, not split."""
        part = "|".join(map(re.escape, sorted(self.drugs, key=len, reverse=True)))
        drugs = re.findall(rf"(?:^|\+)({part})(?=\+|$)", regimen)
        return " + ".join(map(self.label, drugs) if in_full else drugs) or "None of these drugs"

    def file_stem(self, drug: str) -> str:
        """Safe on any file system. The drug's place in the config keeps `Am/Km` and `am km` apart."""
        letters = "-".join(re.findall(r"[A-Za-z0-9]+", drug))[:40]
        return f"{list(self.drugs).index(drug) + 1:02d}-{letters or 'drug'}"
