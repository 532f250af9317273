"""Every kind of page in each browser, made by its command from a table of hostile names."""

import shlex
import sys
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from command_line import run

SCRIPT = "</script><script>"
LABELS = ["$x$", "<img src=x>", "_é中\x1b\u202e"]
NAMES = [SCRIPT, r"$\bad{$", '{{1}} "&amp;', "=1+1 */"]
QUICK = "--trainer", "rprop", "--epochs", "20"
COMMANDS = {
    "regression": ["fit", "-t", NAMES[1], *QUICK],
    "classes": ["fit", "-t", NAMES[3], *QUICK],
    "evaluate": ["evaluate", "-t", SCRIPT, *QUICK, "--splits", "2", "--threads", "1"],
    "map": ["map", "--label", NAMES[3], "--grid", "11x11", "--segments", "3"],
    "trace": ["trace", "-t", NAMES[3], "--steps", "2"],
    "kohonen": ["trace", "--units", "3"],
}
PICTURES = {"regression": 9, "classes": 10, "evaluate": 2, "map": 8, "trace": 1, "kohonen": 1}


@pytest.fixture(scope="module")
def pages(tmp_path_factory, read):
    folder, random = tmp_path_factory.mktemp("pages"), np.random.default_rng(0)
    codes = random.integers(3, size=90)
    table = pd.DataFrame(codes[:, None] + random.normal(size=(90, 3)), columns=NAMES[:3])
    table.iloc[5, 0], table[NAMES[3]] = np.nan, np.array(LABELS)[codes]
    table.to_csv(folder / "<b>.csv", index=False, na_rep="NA")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        for name, (command, *options) in COMMANDS.items():
            words = [command, "<b>.csv", *options, "--report", f"{name}.html"]
            patch.setattr(sys, "argv", ["ravine", *words])
            result = run(words)
            assert "\x1b" not in result.output and "\u202e" not in result.output
    return {name: read(folder / f"{name}.html") for name in COMMANDS}


@pytest.fixture
def visit(open_page, pages):
    return lambda name: open_page(pages[name].path)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_page_is_drawn_whole_at_any_width(visit, as_printed, name):
    tab = visit(name)
    for width, media in (1200, "screen"), (360, "screen"), (688, "print"):
        tab.set_viewport_size({"width": width, "height": 800})
        if media == "print":
            as_printed(tab)
        assert tab.eval_on_selector("html", "page => page.scrollWidth == page.clientWidth")
        if media == "screen" and name in ("regression", "classes"):
            continue  # some pictures then give way to live panels
        drawn = "[...document.images].filter(i => i.naturalWidth && i.width > 150 && i.height > 99)"
        assert tab.evaluate(f"{drawn}.length") == tab.locator("img").count() == PICTURES[name]


@pytest.mark.parametrize("name", COMMANDS)
def test_names_stay_text(pages, name):
    page = pages[name]
    assert len(page.soup("script")) == {"evaluate": 0, "trace": 1, "kohonen": 1}.get(name, 2)
    assert not page.soup.header("b") and SCRIPT in page.text
    assert not {"\x1b", "\u202e"} & set(page.path.read_text(encoding="utf-8"))
    assert "Read 'NA' as missing" in page.text
    command, *options = COMMANDS[name]
    repeat = ["ravine", command, "<b>.csv", *options, "--report", f"{name}.html"]
    assert shlex.split(page.select("pre")) == repeat


def test_names_in_live_panels_stay_text(visit):
    tab = visit("classes")
    assert sorted(tab.locator("#curves label").all_inner_texts()) == sorted(NAMES[:3])
    assert all(text in tab.inner_text("#answer") for text in (NAMES[3], *LABELS[:2], "\\u202e"))
    tab.get_by_role("textbox", name=SCRIPT).fill("12")
    assert f"no training row had {SCRIPT} near 12" in tab.inner_text("#status")
    assert "<img src=x>" in visit("regression").text_content("#curves select")
    assert SCRIPT in visit("map").inner_text("#traits")


def test_names_in_pictures_are_not_mathematics(pages):
    assert {SCRIPT, "$x$", "<img src=x>", f"True {NAMES[1]}"} <= set(pages["regression"].labels())
    assert {"$x$", "<img src=x>", NAMES[1]} <= set(pages["classes"].labels())
    assert any(
        text.startswith("\u200b_é中\\x1b") and "area" in text for text in pages["classes"].labels()
    )
    assert "$x$" in pages["map"].labels()


def test_the_trace_steps_forward_and_back(visit, as_printed):
    tab = visit("trace")
    title, diagram = tab.locator(".frame:visible h2"), tab.locator("#diagram")
    assert title.inner_text() == "Inputs and ideal outputs" and tab.is_disabled("#back")
    assert SCRIPT in diagram.text_content() and diagram.locator("circle").count() == 10
    start = diagram.inner_html()

    tab.click("#next")
    tab.keyboard.press("ArrowRight")
    assert title.inner_text() == "Activations of the hidden units"
    written = float(tab.locator(".frame:visible li b").first.inner_text())
    drawn = diagram.locator(".node.lit .value").first.text_content()
    assert float(drawn) == pytest.approx(written, abs=1e-3)

    tab.keyboard.press("ArrowLeft")
    assert diagram.locator(".edge.lit").count() == 12
    tab.locator(".frame:visible li").first.hover()
    assert diagram.locator(".edge.lit").count() == 4
    tab.click("#back")
    assert diagram.inner_html() == start

    tab.locator("#place").fill("25")
    assert title.inner_text() == "Global and RMS error" and tab.is_disabled("#next")
    as_printed(tab)
    assert title.count() == 26


def test_every_frame_of_a_kohonen_trace_is_drawn(visit):
    tab = visit("kohonen")
    for _ in range(tab.locator(".frame").count()):
        assert not any(word in tab.inner_html("#diagram") for word in ("NaN", "undefined"))
        tab.keyboard.press("ArrowRight")
    assert tab.is_disabled("#next")
