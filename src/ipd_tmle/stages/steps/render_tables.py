from ipd_tmle.intake.build import Intake
from ipd_tmle.stages.sharing import Tables, csv_files, description, merged


def run(
    tables: Tables, only: tuple[str, ...] | None, intake: Intake, beside: list[Tables], small_count: int
) -> dict[str, bytes]:
    """`beside` are tables of other parts, which hold the sizes of these tables' groups."""
    return csv_files(merged([description(intake), *beside, tables]), only or tables, small_count)
