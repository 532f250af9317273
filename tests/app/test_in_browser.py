"""The app from end to end, as a person uses it in Chromium."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from command_line import run_json
from playwright.sync_api import expect, sync_playwright

import ravine

PATIENCE = 120_000  # milliseconds, since the kernels may have to be compiled
MARKUP = "<img src=x onerror=alert(1)> \"q\" 'q'"
TARGET = "--y=*, ?"
expect.set_options(timeout=PATIENCE)


@contextmanager
def started(folder, *options, **how):
    """Yield the app's process, and the address that it prints."""
    line = [sys.executable, "-m", "ravine", "app", "--folder", folder, *options]
    with psutil.Popen(line, stderr=subprocess.PIPE, text=True, **how) as process:
        try:
            yield process, re.search(r"http\S+", process.stderr.readline())[0]
        finally:
            children = process.children()
            process.terminate()
            assert not psutil.wait_procs(children, timeout=PATIENCE / 1000)[1]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    with started(folder, "--no-browser") as (process, address):
        yield folder, process, address


@pytest.fixture
def window(browser):
    """It fails the test if a page logs an error, runs a user's text or fetches from elsewhere."""
    window, faults = browser.new_context(), []
    window.set_default_timeout(PATIENCE)
    for event in "console", "weberror", "dialog":
        window.on(event, lambda fault: faults.append(fault))
    own = ("http://127.0.0.1:", "data:", "file:")
    window.on("request", lambda request: request.url.startswith(own) or faults.append(request))
    yield window
    window.close()
    assert not faults


@pytest.fixture
def page(window, app):
    page = window.new_page()
    page.goto(app[2])
    return page


def settled(page):
    page.wait_for_selector("body:not(:has(.working)) footer")
    page.wait_for_load_state()


def press(page, name, wait=True):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()
    if wait:
        settled(page)


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def choose(page, name):
    page.locator(".chip").get_by_text(name, exact=True).locator("input").check()


def drop(page, name, text):
    script = """([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(script, [name, text])


def open_table(page, name, text):
    with page.expect_navigation():
        drop(page, name, text)
    settled(page)


def download(page, name):
    with page.expect_download() as event:
        page.get_by_role("link", name=name).last.click()
    return event.value.path()


def repeated(page, folder):
    """Run the command that the page shows, and return its facts."""
    os.chdir(folder)
    return run_json(shlex.split(page.locator(".command code").text_content())[1:])


def measurements(rows, seed=0):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    y = np.sin(2 * a) + b + noise / 10
    return pd.DataFrame({"-a": a, MARKUP: b, "twice?": 2 * y, TARGET: y}).round(3)


def test_from_a_messy_file_to_predictions_reasons_settings_and_an_export(page, app):
    table = measurements(80).astype({"-a": object})
    table.loc[5, "-a"] = "kaputt"
    open_table(page, "-it's <b> & #1 [x]%.csv", table.to_csv(index=False))
    expect(page.get_by_role("alert")).to_contain_text("'kaputt' on line 7")
    press(page, "Count as missing: kaputt")
    expect(page.locator(".columns tr", has_text="-a")).to_contain_text(re.compile(r"number\s*1"))
    expect(page.locator(".rows th").nth(1)).to_have_text(MARKUP)

    follow(page, "Predict a column")
    choose(page, TARGET)
    expect(page.locator(".leaks b")).to_have_text("twice?")
    page.locator(".leaks").get_by_role("checkbox").uncheck()
    press(page, "Train")
    facts, report = repeated(page, app[0]), page.frame_locator("iframe")
    assert (facts["targets"], list(facts["inputs"])) == ([TARGET], ["-a", MARKUP])
    expect(report.locator(".headline")).to_contain_text(f"{facts['validation_error']:.4g}")
    expect(report.locator("#answer")).to_contain_text("90% interval")

    follow(page, "Predict new rows")
    drop(page, "new.csv", pd.DataFrame({"-a": [0, 50], MARKUP: [1, 0]}).to_csv(index=False))
    page.get_by_text("new.csv is ready").wait_for()
    press(page, "Predict")
    got = pd.read_csv(download(page, "predictions.csv"))
    assert got["outside_training"].tolist() == [False, True]
    assert got[f"lower_{TARGET}"][0] < 1 < got[f"upper_{TARGET}"][0]
    follow(page, "1 unusual row")
    expect(page.locator(".rows tbody th")).to_contain_text(["Unusual: -a"])

    press(page, "Why row 2")
    expect(page.locator(".lead")).to_contain_text("the training table")
    assert page.locator(".plot").evaluate("image => image.naturalWidth")
    follow(page, "Find the best settings")
    page.locator(".goal", has_text="-a").get_by_label("Hold at").fill("-0.5")
    press(page, "Find the best settings")
    best = pd.read_csv(download(page, "settings.csv")).iloc[0]
    assert (best.iloc[0], best[MARKUP] > 1) == (-0.5, True)
    follow(page, "Check on new results")
    drop(page, "later.csv", measurements(50, seed=1).to_csv(index=False))
    page.get_by_text("later.csv is ready").wait_for()
    press(page, "Check")
    expect(report.locator(".headline")).to_contain_text(f"{repeated(page, app[0])['rms']:.4g}")
    follow(page, "Download")
    press(page, "Python")
    assert "def predict" in Path(download(page, "model.py")).read_text("utf-8")


def test_a_dropped_model_opens_ready_to_use(page):
    table = measurements(60)
    model = ravine.Regressor((), trainer="lm").fit(table[["-a", MARKUP]], table[TARGET])
    model.save("made elsewhere.ravine")
    with page.expect_navigation():
        page.set_input_files(".drop input", "made elsewhere.ravine")
    settled(page)
    expect(page.locator("h1")).to_have_text("Predict new rows")
    expect(page.locator("aside")).to_contain_text(f"off by {model.validation_error_:.4g}")
    drop(page, "rows.csv", table.to_csv(index=False))
    page.get_by_text("rows.csv is ready").wait_for()
    press(page, "Predict")
    got = pd.read_csv(download(page, "predictions.csv"))
    assert got[f"predicted_{TARGET}"].tolist() == pytest.approx(model.predict(table))
    press(page, "Why row 2?")
    expect(page.locator(".lead")).to_contain_text("this table")


def test_a_wide_table_offers_every_column_and_a_goal_for_any(page):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 250))).add_prefix("v")
    open_table(page, "wide.csv", table.to_csv(index=False))
    follow(page, "Plan experiments")
    choose(page, "v249")
    page.get_by_role("button", name="None").click()
    for name in "v3", "v240":
        page.locator(f"[name=input][value={name}]").check()
    page.locator(".goal").get_by_label("Highest v249").fill("9")
    press(page, "Suggest the next runs")
    assert list(pd.read_csv(download(page, "next-runs.csv")))[:3] == ["v3", "v240", "v249"]
    assert {"--maximize=v249", "--range=v249=:9"} < {
        *page.locator(".command code").text_content().split()
    }


def test_a_forecast_keeps_its_time_and_is_drawn(page):
    months = pd.date_range("2020-01", periods=48, freq="MS")
    sales = 100 + np.arange(48) + np.random.default_rng(0).normal(size=48)
    table = pd.DataFrame({"month": months, "staff": np.arange(48) % 5, "sales": sales})
    table.loc[20, "sales"] = None
    open_table(page, "sales.csv", table.to_csv(index=False))
    follow(page, "Simulate or forecast")
    choose(page, "sales")
    page.get_by_role("button", name="None").click()
    press(page, "Train")
    follow(page, "Simulate or forecast")
    press(page, "Forecast")
    last = pd.read_csv(download(page, "predictions.csv")).iloc[-1]
    assert (last["month"], round(last["predicted_sales"], -1)) == ("2024-12-01", 160)
    assert page.locator("#chart .line").get_attribute("d").count("L") == 11
    expect(page.locator(".rows tbody tr")).to_have_count(12)


def test_groups_by_keyboard_alone_and_back_to_the_form(page):
    def tab_to(words):
        for _ in range(100):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.innerText").startswith(words):
                with page.expect_navigation():
                    return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {words}.")

    tab_to("Penguins")
    settled(page)
    tab_to("Find groups")
    page.get_by_role("checkbox", name="year").press("Space")
    tab_to("Find the groups")
    settled(page)
    expect(page.locator(".models")).to_contain_text("without year")
    page.reload()
    expect(page.locator(".models li")).to_have_count(1)
    page.go_back()
    expect(page.get_by_role("checkbox", name="year")).not_to_be_checked()
    expect(page.locator("output")).to_have_text("Compare the rows by 7 columns.")


def test_first_runs_and_then_the_next(page):
    follow(page, "Plan your first experiments")
    heat, glue = page.locator(".setting").nth(0), page.locator(".setting").nth(1)
    for label, text in ("name", "heat"), ("Lowest", "-10"), ("Highest", "170"):
        heat.get_by_label(label).fill(text)
    glue.get_by_label("kind").select_option("One of")
    for label, text in ("name", "glue"), ("levels", "a, b"):
        glue.get_by_label(label).fill(text)
    press(page, "Plan the runs")
    runs = pd.read_csv(download(page, "runs.csv"))
    assert (runs["heat"].min(), set(runs["glue"])) == (-10, {"a", "b"})

    follow(page, "ravine")
    open_table(page, "runs.csv", runs.assign(result=runs["heat"] / 10).to_csv(index=False))
    follow(page, "Plan experiments")
    choose(page, "result")
    page.locator(".inputs").get_by_label("Highest heat").fill("150")
    press(page, "Suggest the next runs")
    assert pd.read_csv(download(page, "next-runs.csv"))["heat"].max() == 150


def test_a_trace_steps_and_deleting_asks_first(page, app):
    press(page, "Exclusive or")
    follow(page, "Step through learning")
    choose(page, "xor")
    press(page, "Show the steps")
    trace = page.frame_locator("iframe")
    trace.get_by_role("button", name="Next").click()
    expect(trace.locator("#count")).to_contain_text("2 of")
    report = app[0] / "results" / page.url.rpartition("/")[2] / "report.html"
    for answer, is_kept in ("Keep it", True), ("Delete", False):
        page.get_by_role("button", name="Delete…").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.get_by_role("dialog")).to_be_hidden()
        assert report.exists() == is_kept


def test_work_outlasts_a_closed_tab_a_crash_beside_it_and_a_restart(window, tmp_path):
    def train():
        """Start a long fit, and hold its process once its error is falling, lest it end."""
        page = window.new_page()
        page.goto(address)
        settled(page)
        follow(page, "Predict a column")
        choose(page, TARGET)
        page.locator(".leaks").get_by_role("checkbox").uncheck()
        press(page, "Train", wait=False)
        page.get_by_text("It has fallen by").wait_for()
        log = f"results/{page.url.rpartition('/')[2]}/log.txt"
        for child in process.children():
            with suppress(psutil.NoSuchProcess):  # such as one that has compiled the kernels
                if any(file.path.endswith(log) for file in child.open_files()):
                    child.suspend()
                    return page, child

    measurements(200_000).to_csv("large.csv", index=False)
    Path("browser").write_text('#!/bin/sh\necho "$@" > "$0.arguments"\n')
    Path("browser").chmod(0o700)
    env = os.environ | {"BROWSER": str(tmp_path / "browser")}
    with started("work", "large.csv", env=env) as (process, address):
        first, outlasting = train()
        try:
            kept = first.url
            first.close()
            second, crashing = train()
            crashing.kill()
            second.get_by_text("This ended without a result").wait_for()
        finally:
            outlasting.resume()
        second.goto(kept)
        second.get_by_role("button", name="Stop").click()
        settled(second)
        expect(second.locator(".banner")).to_contain_text("stopped early")
        headline = second.frame_locator("iframe").locator(".headline").inner_text()
        second.close()  # before the app ends, or a late request of the page is refused

    opener = tmp_path / "work" / "open-ravine.html"
    assert Path("browser.arguments").read_text().strip() == opener.as_uri()
    assert opener.stat().st_mode & 0o077 == 0
    with started("work", env=env), window.new_page() as page:
        page.goto(opener.as_uri())
        page.get_by_role("link", name="Stopped early").click()
        expect(page.frame_locator("iframe").locator(".headline")).to_have_text(headline)
