"""The page of a model whose targets lie along a curve."""

import re

import numpy as np
import pandas as pd
import pytest

import ravine
from ravine.report.verdict import verdict

TIMES = np.arange(40)


@pytest.fixture(scope="module")
def decay(tmp_path_factory):
    """Forty tiny targets along a curve. The first is fixed, and only the last are noisy."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(1, 2, (40, 2)), columns=["size", "rate"])
    Y = pd.DataFrame({f"y{t}": X["size"] * (1 - X.rate * t / 100) for t in TIMES})
    Y += random.normal(size=Y.shape) * np.where(TIMES > 35, 0.2, 0.002)
    Y = Y.assign(y0=0.0) / 1000
    model = ravine.Regressor((), trainer="bayes", n_jobs=1).fit(X, Y)
    ravine.write_report(model, path := tmp_path_factory.mktemp("curve") / "r.html", X, Y)
    return path, verdict(model.assess(X, Y))


def test_a_verdict_on_many_targets_shows_the_best_and_the_worst(decay):
    shares = [bar.value for bar in decay[1].bars if bar.own]
    assert len(shares) == 6 and f"{min(shares):.1%} to {max(shares):.1%}" in decay[1].headline


def test_a_curve_is_listed_by_its_ends(decay, read):
    assert [row[0] for row in read(decay[0]).rows("Read as")] == ["y0", "y39", "size", "rate"]


def test_the_predicted_curve_moves_with_a_slider(decay, open_page):
    tab = open_page(decay[0])
    before = tab.get_attribute("#along .near", "d")
    assert np.ptp(np.array(re.findall(r",([\d.]+)", before), float)) > 30  # pixels
    tab.get_by_role("slider", name="size").press("End")
    tab.wait_for_selector(f'#along .near:not([d="{before}"])', state="attached")
