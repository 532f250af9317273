"""Radial-basis networks in the default committee."""

from functools import cache

import numpy as np
import pytest
from samples import patches, rms

import ravine


@cache
def committee():
    return ravine.Regressor(max_epochs=20).fit(*patches(1500, 0))


def test_the_committee_keeps_one_radial_network_on_all_the_rows():
    model, (x, y) = committee(), patches(3000, 1)
    radial = [member for member in model.model_.members if member.basis]
    assert sum(member.share for member in radial) > 0.5
    assert len({member.recipe for member in radial}) == len(radial)
    assert {(member.fold, member.basis.rows) for member in radial} == {(None, 1500)}
    # Its stated error is that of networks with a fifth fewer rows, so it errs on the safe side.
    assert 0.7 * model.validation_error_ < rms(model.predict(x), y) < 1.05 * model.validation_error_


def test_a_resumed_committee_keeps_its_radial_networks_and_its_held_out_rows(tmp_path):
    committee().save(tmp_path / "m.ravine")
    model, (x, y) = ravine.load(tmp_path / "m.ravine"), patches(3000, 1)
    assert np.array_equal(model.predict(x), committee().predict(x))
    model.set_params(warm_start=True, max_epochs=1).fit(*patches(1500, 0))
    assert model.validation_error_ == pytest.approx(committee().validation_error_, rel=0.1)
    assert rms(model.predict(x), y) < 1.05 * rms(committee().predict(x), y)
