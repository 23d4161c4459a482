import shutil
import sys
from pathlib import Path

import pytest
from named_results import all_subsets, labelled
from playwright.sync_api import sync_playwright

import lucrum

SALES = Path(__file__).parent.parent / "examples" / "sales.csv"
MARKUP = "</script><b>x"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report, or given HTML. Any console error or further request fails the test."""
    page, file, faults = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("console", lambda message: faults.append(message.text) if message.type in ("error", "warning") else None)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: faults.append(request.url) if request.url != file.as_uri() else None)

    def open_page(shown):
        file.write_text(shown, encoding="utf-8") if isinstance(shown, str) else shown.write(file)
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


def column(page, place):
    return page.locator(f"#itemsets tbody tr:visible td:nth-child({place})").all_inner_texts()


def test_report_has_the_question_the_charts_and_a_table_to_sort_and_search(show):
    found = lucrum.mine(SALES, length=2, top=30, exclude="POST")
    page = show(found)
    assert page.inner_text("h1") == "The top 30 combinations of 2 items without Postage (POST)"
    assert page.locator(".js-plotly-plot").count() == 3
    assert page.locator(".barlayer .point").count() == 20
    assert column(page, 3) == [f"{row.utility:,}" for row in found]

    supports = sorted(row.support for row in found)
    page.get_by_role("button", name="Transactions").click()
    assert list(map(int, column(page, 5))) == supports[::-1]
    page.get_by_role("button", name="Transactions").click()
    assert list(map(int, column(page, 5))) == supports

    page.fill("#search", "teapot")
    ranks = [rank for rank, row in enumerate(found, start=1) if "Teapot" in row.labels]
    assert sorted(map(int, column(page, 1))) == ranks != []


def test_markup_in_a_name_shows_as_text(show):
    names = [MARKUP, "<a href='x'>&amp;</a>", "%{x} {{ 7 }} <!--"]
    page = show(lucrum.mine([dict(zip(names, [9, 5, 3], strict=True))], include=MARKUP))
    assert MARKUP in page.inner_text("h1")
    assert page.locator("#itemsets .name").all_inner_texts()[:3] == names
    bars, scatter, graph = page.locator(".chart").all()
    for chart in (bars, graph):
        assert all(name in chart.text_content() for name in names)
    scatter.locator(".scatterlayer .point").first.hover(force=True)
    assert MARKUP in scatter.locator(".hovertext").text_content()
    assert page.locator("a, td b, h1 b").count() == 0


def test_a_large_result_shows_its_top_and_says_so(show):
    page = show(all_subsets(12))
    assert "top 1,000 of 4,095" in page.inner_text(".notice")
    assert page.locator("#itemsets tbody tr").count() == 1000


def test_long_itemsets_and_losses_are_drawn(show):
    page = show(lucrum.mine([{item: item - 100 for item in range(1000)}, {0: 1}], length=1000))
    assert "995 other items" in page.locator(".chart").first.text_content()
    assert column(page, 6) == [f"{2.0**998:.1e}".replace("+", "")]


def test_a_filter_is_named_at_the_top(show):
    page = show(lucrum.mine(lucrum.read(SALES, where="Quantity > 0"), top=3))
    assert "A filter left out 1 line." in page.inner_text("header")


def test_an_empty_report_says_what_to_try(show):
    assert "try a lower" in show(labelled(min_utility=5000)).inner_text(".notice")


def test_a_notebook_gets_a_table_and_the_charts(show):
    page = show(lucrum.mine([{MARKUP: 2, "b": 1}])._repr_html_())
    assert page.locator("td").first.inner_text() == f"{MARKUP} + b"
    assert page.frame_locator("iframe").locator(".js-plotly-plot").count() == 3


def test_a_notebook_without_the_extra_still_gets_the_table(monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly", None)
    html = labelled()._repr_html_()
    assert "<td>1,204.05</td>" in html
    assert ".[report]" in html
