import inspect

import pytest

from benchmarks.__main__ import MODULES, function_of
from benchmarks.speed.table import against_limit, against_peer


@pytest.mark.parametrize("part", MODULES)
def test_every_part_can_be_loaded(part):
    assert inspect.isgeneratorfunction(function_of(part))


def test_a_target_is_not_met_by_rounding_or_at_the_cost_of_accuracy():
    def met(**result):
        return against_peer("", "", "", "", least=2, **result).met

    assert met(ratio=2) == "yes"
    assert met(ratio=1.999) == "no"
    assert met(ratio=9, accurate=False) == "no: word error"
    assert against_limit("", "", 0.3, most=0.3, form="{:.1f}").met == "yes"
    assert against_limit("", "", 0.301, most=0.3, form="{:.1f}").met == "no"
