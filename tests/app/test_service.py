"""`ravine serve` answers as `ravine predict` does, and only those whom it should."""

import io
import json
import os
import re
import subprocess
import sys

import httpx2
import pandas as pd
import pytest
from command_line import run, run_json
from samples import EXAMPLES
from starlette.testclient import TestClient

from ravine.app.service import create_service
from ravine.limits import MAX_REQUEST_BYTES
from ravine.loading import load_model
from ravine.model import Model

PENGUINS, PLAN = EXAMPLES / "penguins.csv", EXAMPLES / "heater-plan.csv"
ROW = json.loads(pd.read_csv(PENGUINS).iloc[0].to_json())
FITS = {
    "mass": ["fit", PENGUINS, "-t", "body_mass_g", "--trainer", "lm", "--hidden", "2"],
    "species": ["fit", PENGUINS, "-t", "species", "--trainer", "lm", "--hidden", "2"],
    "map": ["map", PENGUINS, "--epochs", "3"],
    "heater": [
        "fit",
        EXAMPLES / "heater.csv",
        "-t",
        "temperature",
        "--dynamic",
        "--hidden",
        "none",
    ],
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    paths = {name: tmp_path_factory.mktemp(name) / "model.ravine" for name in FITS}
    for name, line in FITS.items():
        run([*line, "-o", paths[name]])
    return paths


def client_of(path, token=""):
    return TestClient(create_service(load_model(path), token), base_url="http://127.0.0.1:8080")


@pytest.fixture(scope="module")
def client(models):
    return client_of(models["mass"])


def bodies(path):
    frame = pd.read_csv(path)
    return [
        {"json": {"dataframe_records": json.loads(frame.to_json(orient="records"))}},
        {"json": {"dataframe_split": json.loads(frame.to_json(orient="split"))}},
        {"content": path.read_bytes(), "headers": {"content-type": "text/csv; charset=utf-8"}},
    ]


@pytest.mark.parametrize("name", FITS)
def test_each_form_of_body_gets_the_columns_that_predict_adds(models, name):
    table = PLAN if name == "heater" else PENGUINS
    interval = {"interval": 0.9} if name in ("mass", "heater") else {}
    printed = run(["predict", models[name], table, *(["--interval", "0.9"] if interval else [])])
    expected = pd.read_csv(io.StringIO(printed.stdout)).drop(columns=list(pd.read_csv(table)))
    for body in bodies(table):
        answer = client_of(models[name]).post("/invocations", params=interval, **body)
        pd.testing.assert_frame_equal(pd.DataFrame(answer.json()["predictions"]), expected)


@pytest.mark.parametrize("name", ["mass", "species"])
def test_plain_rows_skip_the_frame_and_get_the_same_answer(models, name, monkeypatch):
    rows = pd.read_csv(PENGUINS).dropna().head(30).assign(flipper_length_mm=range(150, 270, 4))
    expected = load_model(models[name]).tabulate(rows).to_dict("records")
    assert {row["outside_training"] for row in expected} == {True, False}
    monkeypatch.delattr(Model, "tabulate")
    body = {"dataframe_records": rows.to_dict("records")}
    assert client_of(models[name]).post("/invocations", json=body).json()["predictions"] == expected


def test_the_guide_shows_the_real_answer():
    guide = (EXAMPLES.parent / "docs" / "serving.md").read_text("utf-8")
    run(re.search(r"ravine (fit .*)", guide)[1].replace("examples/penguins.csv", f"'{PENGUINS}'"))
    address, body = re.search(r"(?s)curl '(.*?)'.* -d '(.*?)'", guide).groups()
    [shown] = json.loads(re.search(r"(?s)```json(.*?)```", guide)[1])["predictions"]
    [real] = client_of("mass.ravine").post(address, content=body).json()["predictions"]
    assert real == pytest.approx(shown, rel=0.05)


def test_a_code_for_a_missing_value_is_one_in_a_plain_row():
    pd.read_csv(PENGUINS).fillna({"bill_depth_mm": -200}).to_csv("coded.csv", index=False)
    run_json("fit coded.csv -t body_mass_g --gap=-200 --trainer lm --hidden none")
    client, answers = client_of("model.ravine"), []
    for cell in -200, None, float("nan"), "":
        body = json.dumps({"dataframe_records": [ROW | {"bill_depth_mm": cell}]})
        answers.append(client.post("/invocations", content=body).json()["predictions"])
    assert answers == answers[:1] * 4


def test_a_point_is_the_decimal_mark_however_the_training_table_was_written():
    table = pd.DataFrame({"x": [n / 4 for n in range(40)], "y": [n / 2 for n in range(40)]})
    table.sample(frac=1, random_state=0).to_csv("commas.csv", sep=";", decimal=",", index=False)
    run("fit commas.csv -t y --trainer lm --hidden none")
    as_text = {"content": "x\n1.125\n", "headers": {"content-type": "text/csv"}}
    for body in as_text, {"json": {"dataframe_records": [{"x": 1.125}, {"x": "NA"}]}}:
        answer = client_of("model.ravine").post("/invocations", **body).json()
        assert answer["predictions"][0]["predicted_y"] == pytest.approx(2.25, abs=0.01)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"dataframe_records": [ROW, ROW | {"year": "soon"}]}, ["'year'", "'soon'", "row 2"]),
        ({"dataframe_records": [ROW, ROW | {"year": 1e200}]}, ["'year'", "row 2"]),
        ({"dataframe_records": [ROW | {"year": [1]}]}, ["'year'", "list"]),
        ({"dataframe_records": [{"year": 2007}]}, ["'species'"]),
        ({"dataframe_split": {"columns": ["a", "b"], "data": [[1, 2], [1]]}}, ["Row 2"]),
        ({"dataframe_split": {"columns": ["a", "a"], "data": [[1, 2]]}}, ["name of its own"]),
        ({"dataframe_records": []}, ["dataframe_records"]),
        ({"rows": [ROW]}, ["dataframe_split"]),
        ([ROW], ["object"]),
    ],
)
def test_a_bad_row_gets_400_and_is_named(client, body, words):
    answer = client.post("/invocations", json=body)
    assert answer.status_code == 400
    assert all(word in answer.json()["message"] for word in words), answer.text


@pytest.mark.parametrize("kind", ["application/json", "text/csv"])
@pytest.mark.parametrize("content", [b"", b"{", b"\xff\xfe\x00", b"a,b\n1\n"])
def test_a_damaged_body_gets_400(client, kind, content):
    answer = client.post("/invocations", content=content, headers={"content-type": kind})
    assert answer.status_code == 400


@pytest.mark.parametrize("interval", ["90", "0", "nan", "wide"])
def test_a_bad_interval_gets_400(client, interval):
    answer = client.post(f"/invocations?interval={interval}", json={"dataframe_records": [ROW]})
    assert answer.status_code == 400


def test_an_oversized_body_gets_413_whether_or_not_it_declares_its_size(client):
    body = b" " * (MAX_REQUEST_BYTES + 1)
    assert client.post("/invocations", content=body).status_code == 413
    assert client.post("/invocations", content=iter([body])).status_code == 413


def test_the_description_lists_the_inputs(client):
    row = client.get("/openapi.json").json()["components"]["schemas"]["Row"]
    assert row["required"] == [name for name in ROW if name != "body_mass_g"]
    assert row["properties"]["sex"] == {"type": ["string", "null"], "examples": ["female", "male"]}
    assert row["properties"]["year"]["type"] == ["number", "null"]


@pytest.mark.parametrize("header", [{"host": "other.test"}, {"origin": "http://other.test"}])
def test_without_a_token_other_sites_are_refused(client, header):
    answer = client.post("/invocations", json={"dataframe_records": [ROW]}, headers=header)
    assert answer.status_code == 403


def test_with_a_token_all_but_the_ping_need_it(models):
    client, body = client_of(models["mass"], "sesame"), {"dataframe_records": [ROW]}
    assert client.get("/ping").status_code == 200
    assert client.get("/openapi.json").status_code == 401
    for given, status in ("", 401), ("Bearer ", 401), ("Bearer sesam", 401), ("Bearer sesame", 200):
        headers = {"authorization": given, "host": "models.test"}
        assert client.post("/invocations", json=body, headers=headers).status_code == status


def test_another_address_needs_a_token(models, monkeypatch):
    monkeypatch.setenv("RAVINE_TOKEN", " ")
    monkeypatch.setattr("ravine.app.listening.listen", lambda *_: pytest.fail("It listened."))
    assert "RAVINE_TOKEN" in run(["serve", models["mass"], "--host", "0.0.0.0"], status=2).stderr


def test_an_unforeseen_failure_is_not_left_for_the_server_to_log(client, monkeypatch):
    monkeypatch.setattr(Model, "added_columns", lambda *_: 1 / 0)
    assert client.post("/invocations", json={"dataframe_records": [ROW]}).status_code == 500


def test_the_command_listens_on_loopback_and_logs_no_cell(models):
    line = [sys.executable, "-m", "ravine", "serve", models["mass"], "--port", "0"]
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(line, env=os.environ | {"RAVINE_TOKEN": ""}, **how) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client:
                for name, status in ("island", 200), ("year", 400):
                    body = {"dataframe_records": [ROW | {name: "confidential"}]}
                    assert client.post("/invocations", json=body).status_code == status
        finally:
            server.terminate()
        assert "confidential" not in server.stdout.read()
