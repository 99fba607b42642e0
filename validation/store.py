"""Each method's estimates of each cohort, kept on disk so that a run can be extended, cut short or reused."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.simulation.export import as_table
from validation.judge import judge
from validation.methods import Method
from validation.scenarios import draw


@dataclass(frozen=True)
class Run:
    folder: Path
    scenario: str
    seed: int
    methods: Sequence[Method]

    def analyse(self, number: int) -> None:
        """Store one cohort's estimates by each method that has none."""
        cohort, config = draw(self.scenario, self.seed, number)
        for method, path in zip(self.methods, self._paths(number, cohort, config), strict=True):
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                unfinished = path.with_suffix(f".{os.getpid()}")
                with threadpool_limits(1):
                    method.analyse(cohort, config).to_parquet(unfinished)
                unfinished.replace(path)

    def judged(self, numbers: range) -> dict[str, pd.DataFrame]:
        """Each method's stored rows beside their true values. A method with none is left out."""
        rows: dict[str, list[pd.DataFrame]] = {method.name: [] for method in self.methods}
        for number in numbers:
            cohort, config = draw(self.scenario, self.seed, number)
            for method, path in zip(self.methods, self._paths(number, cohort, config), strict=True):
                if path.exists():
                    judged = judge(pd.read_parquet(path), cohort, self.scenario)
                    rows[method.name].append(judged.assign(cohort=number))
        return {name: pd.concat(parts, ignore_index=True) for name, parts in rows.items() if parts}

    def _paths(self, number: int, cohort: Cohort, config: Mapping[str, object]) -> list[Path]:
        """A file's name holds a hash of the cohort and its config, so a changed scenario reuses nothing."""
        data = pd.util.hash_pandas_object(as_table(cohort)).to_numpy().tobytes()
        name = f"{number:04}-{hashlib.sha256(data + repr(config).encode()).hexdigest()[:10]}.parquet"
        return [self.folder / self.scenario / f"seed-{self.seed}" / one.folder / name for one in self.methods]
