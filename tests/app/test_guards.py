"""Nobody else gets into the app, and it keeps to its folder."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from samples import EXAMPLES
from starlette.datastructures import QueryParams
from starlette.testclient import TestClient

from ravine.app import pages, workers
from ravine.app.controls import CONTROLS, options_in
from ravine.cli.app import app as command_line

ADDRESS, TOKEN = "http://127.0.0.1:8000", "sesame"


@pytest.fixture
def stranger(monkeypatch):
    """A client with no cookie. The app records its runs, but starts none."""
    Path("folder").mkdir()
    os.chdir("folder")
    monkeypatch.setattr(pages, "Workers", lambda: SimpleNamespace(start=lambda run: None))
    monkeypatch.setattr(pages, "MAX_UPLOAD_BYTES", 1000)
    return TestClient(pages.create_app(TOKEN), base_url=ADDRESS, follow_redirects=False)


@pytest.fixture
def client(stranger):
    stranger.get(f"/?token={TOKEN}")
    return stranger


def upload(client, name, content=b"a,b\n1,2\n"):
    return client.post("/tables", params={"name": name}, content=content)


def test_every_address_needs_the_token(stranger):
    for route in stranger.app.routes:
        path = route.path.replace("{number:int}", "1").replace("{name}", "a") or "/"
        for query in "", "?token=", "?token=sesam", "?token=é":
            assert stranger.get(path + query).status_code == 403
            assert stranger.post(path + query).status_code == 403
    assert stranger.get("/", headers={"cookie": "ravine-8000=sesam"}).status_code == 403
    assert not list(Path("results").iterdir())


def test_the_token_is_traded_for_a_cookie_that_scripts_cannot_read(stranger):
    answer = stranger.get(f"/tables/a%20b%3F.csv?token={TOKEN}")
    assert answer.headers["location"] == "/tables/a%20b%3F.csv"
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert "SameSite=lax" in answer.headers["set-cookie"]
    assert stranger.get("/").status_code == 200
    assert stranger.get(f"{ADDRESS}//other.test?token={TOKEN}").headers["location"] == "/other.test"


@pytest.mark.parametrize(
    "header",
    [
        {"host": "other.test:8000"},
        {"host": "127.0.0.1.other.test:8000"},
        {"host": "other.test:8000/x"},
        {"host": ""},
        {"origin": "http://other.test"},
        {"origin": "http://127.0.0.1:8001"},
        {"origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_cookie(client, header):
    headers = header | {"cookie": f"ravine-8000={TOKEN}"}
    assert client.post("/runs", data={"example": "xor.csv"}, headers=headers).status_code == 403
    assert client.get(f"/?token={TOKEN}", headers=headers).status_code == 403
    own = {"origin": ADDRESS}
    assert client.post("/runs", data={"example": "xor.csv"}, headers=own).status_code == 303


def test_no_other_site_may_frame_a_page_and_a_report_is_sandboxed(client):
    Path("results/report.html").write_text("")
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]
    policy = client.get("/results/report.html").headers["content-security-policy"]
    assert policy == "sandbox allow-scripts; frame-ancestors 'self'"


@pytest.mark.parametrize(
    "name",
    ["../../x.csv", "/x.csv", "C:\\x.csv", "..", "", ".hidden", "NUL.csv", "a\0\n.csv", "😀" * 300],
)
def test_any_name_becomes_a_plain_file_in_the_folder(client, tmp_path, name):
    saved = upload(client, name).json()
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [
        Path.cwd() / "tables" / saved
    ]
    assert not saved.upper().startswith((".", "NUL"))
    assert client.post("/runs", data={"command": "inspect", "table": saved}).status_code == 303


def test_an_upload_never_replaces_a_table_nor_repeats_one(client):
    names = [upload(client, "t.csv", content).json() for content in (b"1", b"2", b"1", b"2")]
    assert names == ["t.csv", "t (2).csv"] * 2
    assert [Path("tables", name).read_text() for name in names[:2]] == ["1", "2"]
    assert upload(client, "t.csv", b"3").json() == "t (3).csv"


def test_an_oversized_upload_is_refused_and_leaves_nothing(client):
    assert upload(client, "t.csv", b"1" * 1001).status_code == 413
    assert upload(client, "t.csv", iter([b"1" * 1001])).status_code == 413
    assert not list(Path("tables").iterdir())


def test_no_form_or_address_reaches_a_file_outside(client, tmp_path):
    (outside := tmp_path / "outside.csv").write_text("confidential")
    upload(client, "t.csv")
    for folder in "tables", "results":
        Path(folder, "link.csv").symlink_to(outside)
    fit = {"command": "fit", "table": "t.csv"}
    for fields in [
        fit | {"table": "../../outside.csv"},
        fit | {"table": str(outside)},
        fit | {"table": "link.csv"},
        fit | {"table": ""},
        fit | {"--validation": str(outside)},
        fit | {"option": f"--output={outside}"},
        fit | {"option": str(outside)},
        fit | {"command": "serve"},
        {"command": "export", "parent": "../.."},
        {"command": "export", "ending": "c/../../../../outside.csv"},
        {"example": "../pages.py"},
    ]:
        assert client.post("/runs", data=fields).status_code in (400, 404), fields
    assert not client.app.state.runs
    for path in "link.csv", "%2e%2e/%2e%2e/outside.csv", "%2e%2e/tables/t.csv":
        assert client.get(f"/results/{path}").status_code == 404
    assert upload(client, "link.csv").json() == "link (2).csv"
    assert outside.read_text() == "confidential"


def test_every_control_is_a_flag_that_names_no_file_or_address():
    commands = typer.main.get_command(command_line).commands.values()
    options = [each for command in commands for each in command.params]
    takes = {flag: each.metavar for each in options for flag in each.opts + each.secondary_opts}
    assert not {takes[flag] for flag in CONTROLS} & {"FILE", "DATA", "MODEL", "ADDRESS", "DIR"}


def test_a_form_gives_one_word_for_each_option():
    fields = [("--target", "--report=x"), ("--seed", "1"), ("--seed", "2"), ("--count", "")]
    fields += [("--range=a=b", ""), ("--range=a=b", "-5"), ("--range=c", ""), ("--range=c", "")]
    fields += [("--ignore", "no*"), ("input", "kept")]
    expected = ["--target=--report=x", "--seed=2", "--range=a=b=:-5", "--ignore=no*"]
    assert options_in(QueryParams(fields)) == expected


def test_deleting_a_table_keeps_its_models_and_no_number_is_used_twice(client):
    client.post("/runs", data={"example": "xor.csv"})
    client.post("/runs", data={"command": "fit", "table": "xor.csv", "parent": 1})
    client.post("/runs", data={"command": "export", "ending": "c", "parent": 2})
    client.post("/runs/1/delete")
    assert (list(client.app.state.runs), list(Path("tables").iterdir())) == ([2, 3], [])
    assert "(deleted)" in client.get("/").text
    client.post("/runs/2/delete")
    assert not list(Path("results").glob("*/*"))
    assert client.get("/runs/3").status_code == 404
    assert client.post("/runs", data={"example": "xor.csv"}).headers["location"] == "/runs/4"


@pytest.mark.parametrize(
    ("old", "new", "serves"),
    [("--gap=x", "", True), ("--sheet=2026", "", False), ("", "--skip-line=2", False)],
)
def test_the_training_table_is_a_background_only_if_it_is_read_as_in_the_fit(
    client, old, new, serves
):
    upload(client, "old.csv")
    upload(client, "new.csv")
    runs = client.app.state.runs
    fit = runs.add(QueryParams(command="fit", table="old.csv", option=old))
    why = runs.add(QueryParams(command="explain", table="new.csv", parent=fit.number, option=new))
    assert why.values("--background") == (["tables/old.csv"] if serves else [])


def test_the_installed_examples_are_those_of_the_docs():
    for path in EXAMPLES.glob("*.csv"):
        assert (workers.EXAMPLES / path.name).read_bytes() == path.read_bytes()
