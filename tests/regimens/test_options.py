import pytest

from ipd_tmle.config.load import parse_settings
from ipd_tmle.config.options import sets_used
from ipd_tmle.errors import InputError
from ipd_tmle.regimens.options import grid_options, grid_sets

BASE = {"study": "site", "outcome": {"column": "cured"}, "drugs": ["A", "B"]}


def test_published_means_independent_patients_and_one_set():
    published, default = (
        grid_options(parse_settings(BASE | {"method": m})) for m in ("published", "calibrated")
    )
    assert published.estimate.variance == "unclustered"
    assert [sets_used(published.question, 20), sets_used(default.question, 20), grid_sets(default, 20)] == [
        1,
        20,
        5,
    ]


def test_the_grid_does_not_depend_on_what_it_varies():
    changed = BASE | {"regimens": {"score": "svm", "truncation": 0.1, "bootstrap": 100}}
    assert grid_options(parse_settings(changed)) == grid_options(parse_settings(BASE))


@pytest.mark.parametrize(
    "regimens", [{"top": 0}, {"bootstrap": 5}, {"truncation": 20}, {"compare": []}, {"compare": ["A+B"]}]
)
def test_a_bad_setting_is_refused_by_name(regimens):
    with pytest.raises(InputError, match=next(iter(regimens))):
        parse_settings(BASE | {"regimens": regimens})
