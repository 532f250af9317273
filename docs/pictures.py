"""Draw the manual's pictures: python docs/pictures.py

It needs Chromium, LibreOffice, pdftoppm and the development packages.
`benchmarks.speed.picture` draws trainers.png.
"""

import contextlib
import html
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import ravine
from ravine.plot.style import BLUE, RED, axes

DOCS = Path(__file__).resolve().parent
PICTURES = DOCS / "pictures"
STYLE = """<style>
body { font: 16px sans-serif; color: #1c2430; margin: 0 }
main { display: inline-flex; gap: 20px; align-items: center; padding: 16px }
pre, div { background: #f2f4f6; border-radius: 8px; padding: 14px; margin: 4px; line-height: 1.5 }
table { border-collapse: collapse } td, th { border: 1px solid #c3c9d1; padding: 6px 12px }
</style>"""


def run_examples(page):
    """Run a page's examples here, so that its pictures show what they give."""
    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S):
        if language == "python":
            exec(code, names)
        else:
            path = f"PATH={Path(sys.executable).parent}:$PATH"
            subprocess.run(["sh", "-ec", f"{path}\n{code}"], check=True, capture_output=True)
    return names


def save(ax, name, size=(6, 4)):
    ax.figure.set_size_inches(size)
    ax.figure.savefig(PICTURES / name, dpi=100)


def plots():
    X = ravine.read_table("examples/penguins.csv").dropna(subset="body_mass_g")
    y = X.pop("body_mass_g")
    save(ravine.plot.predictions(ravine.Regressor().fit(X, y), X, y), "predictions.png")

    is_new = np.arange(len(X)) % 9 == 0
    model = ravine.Regressor().fit(X[~is_new], y[~is_new])
    order = model.predict(X[is_new]).argsort()
    new, truth, ax = X[is_new].iloc[order], y[is_new].iloc[order], axes(None)
    birds, predicted = np.arange(len(new)) + 1, model.predict(new)
    reaches = np.abs(model.predict_interval(new) - predicted)
    ax.errorbar(birds, predicted, reaches, fmt="_", color=BLUE, label="Prediction and interval")
    ax.plot(birds, truth, "o", color=RED, markersize=4, label="True mass")
    ax.set(xlabel="Penguin, in order of its prediction", ylabel="body_mass_g")
    ax.legend(frameon=False, loc="upper left")
    save(ax, "intervals.png", (7, 3.6))

    run_examples(DOCS / "maps.md")
    som, (left, right) = ravine.load("map.ravine"), plt.subplots(1, 2, layout="constrained")[1]
    ravine.plot.u_matrix(som, ax=left)
    save(ravine.plot.labels(som, ax=right), "map.png", (9, 3))

    runs = run_examples(DOCS / "experiments.md")["runs"]
    runs["run"], is_allowed, ax = runs.index + 1, runs.viscosity <= 600, axes(None)
    ax.plot("run", "strength", "o", data=runs[is_allowed], color=BLUE, label="Within the limit")
    ax.plot("run", "strength", "x", data=runs[~is_allowed], color=RED, label="Too viscous")
    ax.axvline(15.5, color="grey", linestyle=":", label="Suggested from here on")
    ax.set(xlabel="Run", ylabel="strength")
    ax.legend(frameon=False)
    save(ax, "runs.png")

    recipes, ax = ravine.read_table("recipes.csv"), axes(None)
    ax.plot(2.1 * recipes.resin + 0.4 * recipes.filler, recipes.predicted_strength, "o", color=BLUE)
    ax.set(xlabel="Cost", ylabel="Predicted strength")
    save(ax, "trade-off.png")

    run_examples(DOCS / "questions.md")
    run_examples(DOCS / "tutorial.md")
    for made, name in ("why", "explanation"), ("error-surface",) * 2:
        shutil.copy(f"{made}.png", PICTURES / f"{name}.png")


def pages(tab):
    for made, name, height in ("mass", "report", 930), ("trace", "trace", 620):
        tab.set_viewport_size({"width": 1100, "height": height})
        tab.goto(Path(f"{made}.html").resolve().as_uri())
        for _ in range(10 if name == "trace" else 0):
            tab.get_by_role("button", name="Next").click()
        tab.wait_for_timeout(2000)
        tab.screenshot(path=PICTURES / f"{name}.png")

    table = run_examples(DOCS / "data.md")["ravine"].read_table("bench.csv").to_html(index=False)
    files = "".join(f"<div>{number}.csv</div>" for number in (1, 2, 3))
    parts = "".join(
        f"<div>Partition {number}: its error and gradient</div>" for number in (1, 2, 3)
    )
    diagrams = {
        "reading": [f"<pre>{html.escape(Path('bench.csv').read_text())}</pre>", table],
        "partitions": [files, parts, "<div>Their sum</div>", "<div>One step of one model</div>"],
    }
    for name, steps in diagrams.items():
        tab.set_content(f"{STYLE}<main>{'→'.join(f'<nav>{s}</nav>' for s in steps)}</main>")
        tab.locator("main").screenshot(path=PICTURES / f"{name}.png")


def free_run():
    shown, ax = run_examples(DOCS / "dynamics.md"), axes(None)
    time, truth = shown["X"]["time"][800:], shown["y"][800:]
    ax.plot(time, truth, color="#b4bcc6", linewidth=4, label="Measured")
    ax.plot(time[30:], shown["run"][30:], color=BLUE, label="Running free")
    ax.set(xlabel="time", ylabel="temperature")
    ax.legend(frameon=False)
    save(ax, "free-run.png", (7, 3))


def workbook():
    run_examples(DOCS / "export.md")
    subprocess.run(["soffice", "--headless", "--convert-to", "pdf", "penguins.xlsx"], check=True)
    subprocess.run(["pdftoppm", "-png", "-r", "90", "-singlefile", "penguins.pdf", "penguins"])
    page = Image.open("penguins.png")
    page.crop((40, 50, 640, 370)).save(PICTURES / "workbook.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(DOCS.parent / "examples", "examples")
        sys.path.insert(0, folder)
        plots()
        free_run()
        workbook()
        with sync_playwright() as browsers:
            pages(browsers.chromium.launch(executable_path=shutil.which("chromium")).new_page())
    for path in PICTURES.glob("*.png"):  # a palette makes a file a third of the size
        Image.open(path).convert("RGB").quantize(255).save(path, optimize=True)
