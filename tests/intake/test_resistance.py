"""S is susceptible beside R, and may be yes beside N."""

import numpy as np
import pytest
from intake_support import DRAWN, assert_same_cohort, drawn, read, refusal

TABLE = drawn()
RESISTANT = np.arange(len(TABLE)) % 3 == 0
CONFIG = DRAWN | {"drugs": {"A": {"resistance": "test"}, "B": {}}}


def coded(resistant, susceptible):
    return TABLE.assign(test=np.where(RESISTANT, resistant, susceptible))


@pytest.mark.parametrize(
    ("resistant", "susceptible"), [("S", "N"), ("s", "não"), ("S", "no"), ("S", "0"), ("Y", "S")]
)
def test_two_vocabularies_are_ambiguous_until_the_config_lists_them(resistant, susceptible):
    table = coded(resistant, susceptible)
    assert "susceptibility.resistant" in refusal(table, CONFIG)
    listed = {"resistant": resistant, "susceptible": susceptible}
    assert_same_cohort(read(table, CONFIG, susceptibility=listed), read(coded("R", "S"), CONFIG))


@pytest.mark.parametrize("listed", [{"resistant": ["R", "I"], "susceptible": "S"}, {"susceptible": "N"}])
def test_listing_other_values_does_not_settle_s_and_n(listed):
    assert 'hold "N"' in refusal(coded("S", "N"), CONFIG, susceptibility=listed)


def test_n_beside_r_and_s_may_be_not_tested():
    table = coded("R", "S")
    table.loc[:49, "test"] = "N"
    assert "not tested" in refusal(table, CONFIG)
    assert np.isnan(read(table, CONFIG, susceptibility={"untested": "N"}).cohort.resistance["A"]).sum() == 50


def test_each_study_may_have_its_own_vocabulary():
    table = coded("R", "S").where(TABLE.study != "S1", coded("Y", "N"))
    assert_same_cohort(read(table, CONFIG), read(coded("R", "S"), CONFIG))
    table = coded("R", "S").where(TABLE.study != "S1", coded("S", "N"))
    assert "mixes" in refusal(table, CONFIG)
    assert "also has R" in refusal(table, CONFIG, susceptibility={"resistant": "S", "susceptible": "N"})
    recode = {"S1": {"recode": {"test": {"S": "R", "N": "S"}}}}
    assert_same_cohort(read(table, CONFIG, studies=recode), read(coded("R", "S"), CONFIG))
