"""The speed and memory that the project holds itself to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from measure import Usage


@dataclass(frozen=True)
class Target:
    case: str
    figure: str
    over: str | None = None  # the case whose figure divides it
    at_least: float | None = None
    at_most: float | None = None


LARGE = ("tenfold", "many_studies", "many_comparisons", "forty_drugs")
TARGETS = (
    Target("published:r", "cpu_seconds", over="example:modification", at_least=1500),
    Target("published:r", "cpu_seconds", over="published:modification", at_least=200),
    Target("example:modification", "cpu_seconds", over="example:first_modification", at_most=0.25),
    Target("published:modification", "cpu_seconds", over="published:first_modification", at_most=1),
    Target("example:all", "wall_seconds", over="example:first_all", at_most=0.5),
    Target("tenfold:all", "cpu_seconds", over="simulated:all", at_most=11),
    Target("many_studies:all", "cpu_seconds", over="simulated:all", at_most=11),
    Target("many_comparisons:all", "cpu_seconds", over="three_comparisons:all", at_most=11),
    Target("forty_drugs:all", "cpu_seconds", over="simulated:all", at_most=3 * 40 / 15),
    *(Target(f"{name}:all", "peak_mb", at_most=1000) for name in LARGE),
    Target("by_hospital:all", "cpu_seconds", over="by_country:all", at_most=2),
    Target("two_hospitals:all", "wall_seconds", at_most=30),
    Target("example:dry_run", "wall_seconds", at_most=5),
    Target("example:rerun", "wall_seconds", at_most=5),
)


def verdicts(measured: Mapping[str, Usage]) -> Iterator[str]:
    """A line for each target whose cases were measured."""
    for target in TARGETS:
        cases = [case for case in (target.case, target.over) if case]
        if all(case in measured for case in cases):
            value = getattr(measured[target.case], target.figure)
            value /= getattr(measured[target.over], target.figure) if target.over else 1
            met = (target.at_least or 0) <= value <= (target.at_most or value)
            bound = f"at least {target.at_least}" if target.at_least else f"at most {target.at_most:g}"
            verdict = "met" if met else "MISSED"
            yield f"{verdict:6} {target.figure} of {' / '.join(cases)}: {value:.2f} ({bound})"
