"""A page's controls under the slips of real readers, on a phone and on paper."""

import re
import sys
from contextlib import chdir
from urllib.parse import urljoin

import numpy as np
import pandas as pd
import pytest
from command_line import run

PHONE = {"viewport": {"width": 390, "height": 700}}
LONG = "The preferred neighbourhood by the riverside park"
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
QUICK = "--trainer rprop --hidden 3 --epochs 20 --members 2 --independent --threads 1"
COMMANDS = {
    "rows": f"fit t.csv -t sold --cost 3:1.99 {QUICK} --with-rows",
    "counts": f"fit t.csv -t sold {QUICK}",
    "map": "map t.csv --grid 4x4 --ignore area --ignore day --ignore sold --threads 1",
    "units": "map t.csv --units 24 --restarts 0 --epochs 3 --threads 1",
    "trace": "trace t.csv -t sold --ignore day --ignore area --steps 10",
}


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(2e4, 9e4, (200, 2)).round(), columns=["income", "debt"])
    table["children"] = np.append(random.integers(5, size=196), [2.1] * 4)  # a few are imputed
    table["day"], table["area"] = random.choice(DAYS, 200), random.choice([LONG, "Town"], 200)
    table["sold"] = np.where(table.income - table.debt > random.normal(1e4, 2e4, 200), "yes", "no")
    with (
        chdir(folder := tmp_path_factory.mktemp("controls")),
        pytest.MonkeyPatch.context() as patch,
    ):
        table.to_csv("t.csv", index=False)
        patch.setattr(sys, "argv", ["ravine"])
        for name, line in COMMANDS.items():
            run(f"{line} --report {name}.html")
    (folder / "elsewhere.html").write_text("<!DOCTYPE html><meta charset=utf-8><p id=away>Away")
    return folder


@pytest.fixture
def visit(open_page, folder):
    return lambda name, **options: open_page(folder / f"{name}.html", **options)


def box(tab, name):
    return tab.locator(".input", has=tab.get_by_text(name, exact=True)).locator("[id]")


def settings(tab):
    return tab.eval_on_selector_all("#curves [id]", "boxes => boxes.map(box => box.value)")


def test_a_cut_that_cannot_be_read_gets_a_message_and_changes_nothing(visit):
    tab = visit("counts")
    before = tab.inner_text(".cut table")
    for typed in "15", "35", "abc":
        tab.fill("#cut-box", "")
        tab.keyboard.type(typed)
        assert "such as 0.15 or 15%. The figures are for 0.5." in tab.inner_text("#cut-problem")
        assert tab.is_visible("#cut-problem") and tab.inner_text(".cut table") == before
    tab.fill("#cut-box", "")
    tab.keyboard.type("15%\n")
    assert not tab.is_visible("#cut-problem") and "at a threshold of 0.15" in tab.inner_text(
        "#answer"
    )


def test_after_back_the_controls_agree_with_the_figures(visit):
    tab = visit("counts")
    tab.press("#cut-slider", "End")
    tab.select_option("#across", label="children")
    # Whether a browser would restore a control before or after the script runs is a race.
    assert not tab.locator(":is(input, select):not([autocomplete=off])").count()
    # With an unload handler the page is built again on return, and not kept as it was.
    tab.evaluate("() => { onunload = () => {}; }")
    tab.goto(urljoin(tab.url, "elsewhere.html"))
    tab.go_back()
    tab.wait_for_selector("#profiler[aria-busy=false]")
    cut = float(tab.input_value("#cut-box"))
    assert float(tab.input_value("#cut-slider")) == 100 * cut
    assert f"at a threshold of {cut:g}" in tab.inner_text("#answer")
    assert tab.inner_text("#across :checked") == tab.inner_text("#across-name")


def test_a_double_click_loads_a_worst_row_as_it_is(visit):
    tab = visit("rows")
    line = tab.locator(".loads tbody tr").first
    line.click()
    loaded, curve = settings(tab), tab.locator("#curves svg").first.bounding_box()
    tab.click("#reset")
    # Put the row where a curve will come to lie.
    spot = curve["x"] + curve["width"] - 12, curve["y"] + 60
    line.evaluate("(line, y) => scrollBy(0, line.getBoundingClientRect().top + 9 - y)", spot[1])
    # No timer ends between the two clicks, however slowly they arrive.
    tab.evaluate("() => { const set = setTimeout; setTimeout = (f, wait) => wait ? 0 : set(f); }")
    tab.mouse.dblclick(*spot)
    assert settings(tab) == loaded and "the truth was" in tab.inner_text("#status")


def test_a_far_value_and_nonsense_are_both_marked(visit):
    tab = visit("counts")
    box(tab, "income").fill("$200K")
    box(tab, "debt").fill("lots")
    assert re.search("debt takes a number.* had income near 200000", tab.inner_text("#status"))
    assert box(tab, "income").get_attribute("class") == "outside"
    assert box(tab, "debt").get_attribute("aria-invalid") == "true"


def test_days_keep_their_order_counts_stay_whole_and_no_row_is_drawn(visit):
    tab = visit("counts")
    assert box(tab, "day").locator("option").all_text_contents()[:5] == DAYS
    tab.get_by_role("slider", name="children").press("Home")
    tab.get_by_role("slider", name="children").press("ArrowRight")
    assert box(tab, "children").input_value() == "1"
    tab.wait_for_selector("#profiler[aria-busy=false]")
    assert tab.locator("#surface-axes .row").count() == 0


def test_on_a_phone_nothing_is_broken_clipped_or_covered(visit):
    tab = visit("rows", **PHONE)
    lines = """figures => figures.map(figure => {
      const range = new Range();
      range.selectNodeContents(figure);
      return range.getClientRects().length;
    })"""
    assert set(tab.eval_on_selector_all(".figures b, .chance b, .cut td b", lines)) == {1}
    box(tab, "area").select_option(label=LONG)
    assert tab.inner_text(".in-full") == LONG
    assert tab.eval_on_selector("html", "page => page.scrollWidth == page.clientWidth")
    tab.focus("#reset")
    for _ in range(8):
        tab.keyboard.press("Shift+Tab")
        focused, readout = (tab.locator(each).bounding_box() for each in (":focus", ".readout"))
        assert focused["y"] >= readout["y"] + readout["height"]


def test_escape_closes_a_units_profile_which_says_that_it_is_smoothed(visit):
    tab = visit("map", **PHONE)
    tab.locator("[data-frame]").first.press("ArrowDown")
    assert tab.is_visible("#traits") and "smoothed" in tab.inner_text(".profile")
    tab.keyboard.press("Escape")
    assert not tab.is_visible("#traits")


def test_every_unit_fits_on_paper(visit, as_printed):
    as_printed(tab := visit("units"))
    heads = "all => all.filter(th => th.getBoundingClientRect().right <= innerWidth + 1)"
    shown = tab.eval_on_selector_all("th", f"{heads}.map(th => th.textContent)")
    assert {f"Unit {unit}" for unit in range(24)} <= set(shown)


def test_a_trace_begins_each_frame_at_its_top_and_always_prints_alike(visit, as_printed):
    fresh, tab = visit("trace"), visit("trace", **PHONE)
    tab.evaluate("scrollBy(0, document.querySelector('.stage').getBoundingClientRect().top + 200)")
    tab.click("#next")
    stage, controls = (tab.locator(each).bounding_box() for each in (".stage", ".controls"))
    assert stage["y"] >= controls["y"] + controls["height"] - 1
    tab.locator("#place").fill(tab.get_attribute("#place", "max"))
    for each in fresh, tab:
        as_printed(each)
    assert tab.inner_html("#diagram") == fresh.inner_html("#diagram")
    assert tab.inner_text("main") == fresh.inner_text("main")
