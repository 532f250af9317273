import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from ravine.cli.app import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line and not status else result

    return run


@pytest.fixture(scope="session")
def loans():
    def loans(rows, seed=0):
        """About one in twelve is bad, and hardly any is likelier bad than good."""
        random = np.random.default_rng(seed)
        debt, age = random.normal(size=(2, rows))
        region = random.choice(["north", "south", "west"], rows)
        bad = random.logistic(size=rows) < debt - 0.4 * age - 2.9
        loan = np.where(bad, "bad", "good")
        return pd.DataFrame({"debt": debt, "age": 40 + 9 * age, "region": region, "loan": loan})

    return loans
