"""The workflows serve any front door: they print nothing, and the doors agree."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import run_json

import ravine
from ravine.data.roles import Roles
from ravine.errors import Setting, settings_in
from ravine.fitting.settings import Settings
from ravine.halt import Watch
from ravine.loading import load_model
from ravine.workflows.fitting import fit_table
from ravine.workflows.opening import Table
from ravine.workflows.predicting import Predictions, score
from ravine.workflows.saving import Destination

EXAMPLES = Path(__file__).parents[1] / "examples"
LINEAR = {"hidden_layer_sizes": (), "trainer": "lm", "n_jobs": 1}


def test_a_door_can_fit_save_predict_and_score_with_nothing_printed(capsys, monkeypatch):
    monkeypatch.setattr(logging.getLogger("ravine"), "handlers", [])  # as no command has run
    Path("t.csv").write_text("x;y\n" + "".join(f"{n};{2 * n + n % 3}\n" for n in range(40)))
    heard = []
    table, saved = Table("t.csv", tell=heard.append), Destination(Path("m.ravine"), True)
    settings = Settings(trainer="lm", hidden=(), threads=1)
    saved.save(fit_table(table, Roles(("y",)), settings, saved, None, None, Watch()).model)
    assert [settings_in(notice) for notice in heard] == [[Setting("delimiter")]]
    model = load_model("m.ravine")
    predictions = Predictions(model, table)
    rows = pd.concat(predictions.frames())
    assert predictions.facts()["rows"] == 40 and predictions.notices[0].startswith("Predicted 40")
    rms = np.sqrt(np.mean((rows["predicted_y"] - rows["y"].astype(float)) ** 2))
    assert score(model, table).facts["error"] == pytest.approx(rms) and rms < 1
    assert capsys.readouterr() == ("", "")


def test_every_kind_of_model_tabulates_rows_as_it_reads_them():
    frame = ravine.read_table(EXAMPLES / "heater.csv").select_dtypes("number")[:150]
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    frame.to_csv("t.csv", index=False)
    dynamic = ravine.DynamicRegressor(lags=(1, 1), delay=0, hidden_layer_sizes=(), n_jobs=1)
    for estimator in ravine.Regressor(**LINEAR), ravine.Kohonen(2, n_jobs=1), dynamic:
        model = estimator.fit(X, y).model_
        added = model.tabulate(Table("t.csv").loaded(model.known).head.frame)
        whole = pd.concat(Predictions(model, Table("t.csv")).frames())
        assert whole[list(added)].equals(added)


def test_the_estimators_honour_the_weights_that_a_file_declares():
    rows = (f"{n},{n if n % 2 else 100 - n},{{{1 if n % 2 else 1e-6}}}\n" for n in range(60))
    head = "@relation r\n@attribute x numeric\n@attribute y numeric\n@data\n"
    Path("w.arff").write_text(head + "".join(rows))
    stated = run_json("fit w.arff -t y --hidden none --trainer lm --threads 1")
    X = ravine.read_table("w.arff")
    y = X.pop("y")
    model = ravine.Regressor(**LINEAR).fit(X, y)
    assert [column.name for column in model.model_.columns] == [*stated["inputs"]] == ["x"]
    assert model.predict(X) == pytest.approx(ravine.load("model.ravine").predict(X))
    assert model.predict(X) == pytest.approx(np.arange(60), abs=0.1)
    assert model.score(X, y) > 0.99 and model.assess(X, y).source == "held-out"
    assert len(ravine.Regressor(n_jobs=1).partial_fit(X, y).model_.columns) == 1
    compared = ravine.evaluate(ravine.Regressor(**LINEAR), X, y, splits=2, n_jobs=1)
    assert compared.facts()["results"]["lm"]["mean"] < 1
