import base64
import os
import shutil
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright
from samples import mixed_table

import ravine


class Written:
    """A report on the disk."""

    def __init__(self, path):
        self.path = path
        self.soup = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        self.text = self.soup.main.get_text(" ")
        self.titles = [image["alt"] for image in self.soup("img")]

    def select(self, selector):
        return " ".join(each.get_text(" ") for each in self.soup.select(selector))

    def rows(self, head):
        """Of the table that has this heading."""
        table = self.soup.find("th", string=head).find_parent("table")
        return [[cell.text for cell in row("td")] for row in table.tbody("tr")]

    def labels(self):
        """All the text within the pictures."""
        sources = (base64.b64decode(image["src"].split(",")[1]) for image in self.soup("img"))
        return [text for svg in sources for text in ElementTree.fromstring(svg).itertext()]


@pytest.fixture(scope="session")
def read():
    return Written


@pytest.fixture
def write(tmp_path):
    def write(subject, *table):
        ravine.write_report(subject, tmp_path / "report.html", *table)
        return Written(tmp_path / "report.html")

    return write


# Playwright drives a stock Firefox through WebDriver BiDi, which is what that channel selects.
BROWSERS = {
    "chromium": (("chromium", "chromium-browser"), {}),
    "firefox": (("firefox-esr", "firefox"), {"channel": "moz-firefox"}),
}
# BiDi cannot emulate print, so this applies a page's rules for print in place of those for screens.
AS_PRINTED = """() => {
  for (const { media } of document.styleSheets[0].cssRules)
    if (media)
      media.mediaText = media.mediaText.replace("screen", "speech").replace("print", "all");
  dispatchEvent(new Event("beforeprint"));
}"""


def pytest_generate_tests(metafunc):
    """A test runs in every browser, unless its module lists its own `BROWSERS`."""
    if "browser" in metafunc.fixturenames:
        names = getattr(metafunc.module, "BROWSERS", BROWSERS)
        metafunc.parametrize("browser", list(names), indirect=True)


@pytest.fixture(scope="module")
def browser(request):
    programs, options = BROWSERS[request.param]
    if not (program := next(filter(None, map(shutil.which, programs)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{programs[0]} is not installed.")
    with sync_playwright() as playwright:
        browser = playwright[request.param].launch(executable_path=program, **options)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def windows(browser):
    """A window for each set of options, since Firefox takes a second to open one."""
    return {}


@pytest.fixture
def open_page(browser, windows):
    """Opens a page, and fails the test if the page logs, fetches or asks anything."""
    tabs, events, opened = [], [], set()

    def open_page(path, **options):
        if str(options) not in windows:
            windows[str(options)] = browser.new_context(**options)
            windows[str(options)].set_default_timeout(120_000)  # milliseconds, for a busy machine
        tabs.append(tab := windows[str(options)].new_page())
        for event in "console", "pageerror", "dialog", "request":
            tab.on(event, lambda happened: events.append(getattr(happened, "url", happened)))
        tab.goto(path.as_uri())
        opened.update([tab.url, path.with_name("elsewhere.html").as_uri()])
        if options.get("java_script_enabled", True) and tab.locator("#data").count():
            tab.evaluate("started.then(() => null)")
            tab.wait_for_selector("#profiler[aria-busy=true]", state="detached")  # drawn in full
        return tab

    yield open_page
    for tab in tabs:
        tab.close()
    assert not [each for each in events if each not in opened and not str(each).startswith("data:")]


@pytest.fixture(scope="session")
def as_printed():
    """Lays a tab out as on A4 paper, within the page's margins."""

    def as_printed(tab):
        tab.set_viewport_size({"width": 688, "height": 800})
        tab.evaluate(AS_PRINTED)

    return as_printed


@pytest.fixture(scope="session")
def regressor():
    X, y = mixed_table(200)
    return ravine.Regressor((6,), trainer="lm", max_epochs=30, n_members=3).fit(X, y), X, y


@pytest.fixture(scope="session")
def classifier():
    X, y = mixed_table(200, noise=0.4)
    y = (y > y.median()).map({False: "light", True: "heavy"})
    return ravine.Classifier((4,), trainer="rprop", max_epochs=40, n_members=3).fit(X, y), X, y
