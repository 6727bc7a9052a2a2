import shutil

import pytest
from command import hsym_command

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
MARKUP = "<img src=x onerror=\"document.title='run'\"></script><b id=injected>"
CLAIMS = f"""
import hsym, sympy

@hsym.claim("tent", printed={MARKUP!r}, place={MARKUP!r})
def _(c):
    c.printed(hsym.prove("|x + y| + |x - y| == 2*max(|x|, |y|)"), {MARKUP!r})
    c.shows(hsym.prove(hsym.relu(sympy.Symbol({MARKUP!r})) >= sympy.Symbol({MARKUP!r})))

@hsym.claim("false-bound", uses=["tent"])
def _(c):
    c.printed(hsym.prove("x - x^2 <= 1/5"))

@hsym.claim({MARKUP!r})
def _(c):
    c.cites({MARKUP!r})
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.py").write_text(CLAIMS)
    done = hsym_command("report", "mine.py", "fig6-iterated-abs", "--out", "report.html", cwd=folder)
    assert done.returncode == 1, done.stderr
    return folder / "report.html"


@pytest.fixture
def page(report):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(viewport={"width": 360, "height": 700}, offline=True).new_page()
        trouble = []
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
        page.goto(report.as_uri())
        yield page
        browser.close()
        assert trouble == []


def test_users_text_stays_text(page):
    assert page.title() != "run"
    assert page.locator("#injected").count() == 0
    assert MARKUP in page.inner_text("main")


def test_it_fits_a_phone_with_typeset_formulas_and_figures(page):
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("mfrac").first.bounding_box()["height"] > 15
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth > 100).length") >= 2


def test_steps_unfold(page):
    claim = page.locator("article", has_text="2 checks").last
    assert not claim.locator("table").first.is_visible()
    claim.get_by_text("2 checks").click()
    claim.get_by_text("Steps").first.click()
    assert claim.locator("table").first.is_visible()


def test_the_filter_and_the_links_between_claims(page):
    page.select_option("#status", "refuted")
    assert page.locator("article:visible h3").all_inner_texts()[0].split()[:2] == ["false-bound", "refuted"]
    assert page.inner_text("#shown") == "1 of 4"
    page.get_by_role("link", name="tent").click()
    assert page.locator("article:target").is_visible()
    page.fill("#words", "no such words")
    assert page.locator("article:visible").count() == 0
