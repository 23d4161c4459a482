"""The report and the notebook display, in a real browser."""

import io
import shutil
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path

import polars as pl
import pypdf
import pytest
from playwright.sync_api import sync_playwright

import lucrum

pytestmark = pytest.mark.slow

SHOP = Path(__file__).parent.parent / "examples" / "shop.csv"
MARKUP = ["</script><b>x", "<a href='x'>&amp;</a>", "</style>{{ 7 }} <!--", '"><img src=x>']
PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
LONG = "Hand-thrown stoneware teapot with a bamboo handle, an infuser and a gift box, "


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report, or given HTML. Any console error or further request fails the test."""
    page, file, faults = browser.new_page(offline=True, viewport=DESKTOP), tmp_path / "report.html", []
    page.on("console", lambda message: faults.append(message.text) if message.type in ("error", "warning") else None)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: faults.append(request.url) if request.url != file.as_uri() else None)

    def open_page(shown, viewport=DESKTOP):
        if isinstance(shown, str):
            file.write_text(f'<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">{shown}', "utf-8")
        else:
            shown.write(file)
        assert file.stat().st_size < 800_000
        page.set_viewport_size(viewport)
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def shop():
    return lucrum.read(SHOP)


def column(page, heading):
    place = [text.strip() for text in page.locator("#ranking th button").all_text_contents()].index(heading) + 1
    return page.locator(f"#ranking tbody tr:visible > td:nth-child({place})").all_text_contents()


def shown_rows(page):
    script = "rows => rows.map(row => [...row.querySelectorAll('.item bdi:not(.id)')].map(name => name.textContent))"
    return [set(names) for names in page.locator("#ranking tbody tr:visible").evaluate_all(script)]


def boxes(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")


def pairs_of(names):
    return lucrum.mine([{name: 10 + place for place, name in enumerate(names)}], length=2)


def seasons():
    """A year of orders, in which ice cream and cones give way to mince pies and cream."""
    lines = []
    for order in range(1200):
        day, late = date(2025, 1, 1) + timedelta(order * 365 // 1200), order >= 800
        items = [f"Filler {order % 11}", f"Other {order % 7}"]
        if order % 5 == 0:
            items = ["Mince pies", "Cream"] if late else ["Ice cream", "Cones"]
        if order % 5 == 1:
            items = ["Bread", "Butter"]
        lines += [(order, day, item, 3) for item in items]
    return pl.DataFrame(lines, schema=["order", "date", "item", "utility"], orient="row")


def test_bundles_lead_with_what_to_do_and_the_evidence(show, shop):
    found = lucrum.bundles(shop)
    page, best = show(found), found[0]
    assert page.inner_text("h1") == f"{len(found)} bundles to promote"
    assert page.locator("h2").first.inner_text() == "What to do"
    card = page.locator(".card").first.inner_text()
    assert all(label in card for label in best.labels)
    assert f"in {best.support} orders by {best.buyers} customers, {best.affinity:.2g} times as often" in card
    assert column(page, "Beyond chance") == [f"{row.excess:,.2f}" for row in found]
    assert shown_rows(page) == [set(row.labels) for row in found]


def test_a_rule_says_what_to_offer_and_how_often_it_is_taken(show, shop):
    found = lucrum.rules(shop, given="Teapot")
    page, best = show(found), found[0]
    assert page.locator(".card h3").first.inner_text() == f"1. With Teapot, offer {best.consequent_label}"
    assert f"Of {best.support + best.missing} orders with Teapot, {best.confidence:.0%} also" in page.inner_text(
        ".card"
    )
    assert column(page, "Orders without it") == [str(row.missing) for row in found]


def test_a_sequence_keeps_its_order(show, shop):
    found = lucrum.sequences(shop, top=5, min_events=2, max_length=3)
    page = show(found)
    names = page.locator("#ranking tbody tr").first.locator(".item > span").all_inner_texts()
    events = zip(found[0].labels, found[0].events, strict=True)
    assert " ".join(names) == " → ".join(" + ".join(map(" ".join, zip(*event, strict=True))) for event in events)
    assert column(page, "Customers") == [str(row.support) for row in found]


def test_scores_say_what_holds_up(show, shop):
    page = show(lucrum.score(shop, [["Teapot", "Green tea"], ["Teapot", "No such thing"]]))
    assert page.locator(".card h3").all_inner_texts() == ["1. It holds up: keep it", "2. Drop it: nobody bought this"]
    assert shown_rows(page)[1] == {"Teapot", "No such thing"}


def test_each_bundle_shows_its_trend_only_if_there_are_dates(show):
    page = show(lucrum.bundles(seasons()))
    trends = dict(zip(map(min, shown_rows(page)), column(page, "Trend"), strict=True))
    assert trends == {"Bread": "", "Cones": "falling", "Cream": "rising"}
    assert "Rising: in 0% of orders up to Apr\xa02025, and 20% from Sep\xa02025" in page.inner_text(".cards")
    assert page.locator(".spark").count() == 3
    assert "Trend" not in show(lucrum.bundles(seasons().drop("date"))).inner_text("body")


def test_scores_by_period_stand_side_by_side(show):
    found = lucrum.score(lucrum.read(seasons(), period="quarter"), [["Bread", "Butter"], ["Cream", "Mince pies"]])
    page = show(found)
    assert "Rising" in page.locator(".card").first.inner_text()
    assert page.locator("#groups th bdi").all_inner_texts() == [f"2025-Q{quarter}" for quarter in range(1, 5)]
    pies = [str(row.utility) for row in found if "Cream" in row.items]
    assert page.locator("#groups tbody tr").last.locator("td:not(.items)").all_inner_texts() == pies
    page.select_option("#group", label="2025-Q4")
    assert column(page, "Group") == ["2025-Q4"] * 2


def test_groups_are_compared_also_on_bundles_that_they_do_not_list(show):
    found = lucrum.bundles(lucrum.read(SHOP, by="Country"), top=1)
    page = show(found)
    assert len({row.items for row in found}) > 1
    first = set(page.locator("#groups tbody tr").first.locator(".id").all_inner_texts())
    earned = {row.group: row.utility for row in lucrum.score(lucrum.read(SHOP, by="Country"), [first])}
    cells = page.locator("#groups tbody tr").first.locator("td:not(.items)").all_inner_texts()
    expected = [float(earned[group]) for group in page.locator("#groups th bdi").all_inner_texts()]
    assert [float(cell.replace(",", "")) for cell in cells] == pytest.approx(expected, abs=0.5)


def test_every_group_has_its_first_rows_on_a_full_page(show):
    lines = pl.DataFrame([(shop, item) for shop in "ABC" for item in range(10)], schema=["shop", "item"], orient="row")
    page = show(lucrum.mine(lucrum.read(lines, transaction="shop", by="shop", utility="1")))
    groups = column(page, "Group")
    assert groups == sorted(groups)
    assert 200 < groups.count("C") >= groups.count("A") - 1
    assert f"room for {len(groups):,} of 3,069 rows" in page.inner_text(".notice")


def test_search_matches_within_one_name_or_id(show):
    names = ["Lunch bag Suki design", "Lunch bag red", "Jumbo bag Suki design", "Café crème", "Tea, green", "Teapot"]
    page = show(pairs_of(names))
    everything = shown_rows(page)
    for query, wanted in {
        "LUNCH BAG SUKI DESIGN": names[:1],
        "suki  lunch": names[:1],
        "cafe": ["Café crème"],
        "CRE\N{COMBINING GRAVE ACCENT}ME + red": ["Café crème", "Lunch bag red"],
        "jumbo, teapot,": ["Jumbo bag Suki design", "Teapot"],
        "Tea, green + cafe": ["Tea, green", "Café crème"],
        "tea + teapot": ["Tea, green", "Teapot"],
        "red suki": ["none"],
        "": [],
    }.items():
        page.fill("#search", query)
        assert shown_rows(page) == [row for row in everything if row >= set(wanted)], query


def test_search_shows_what_matched(show, shop):
    page = show(pairs_of(["Café crème", "Straße", "Tea"]))
    page.fill("#search", "cafe + strasse")
    assert sorted(page.locator("mark:visible").all_inner_texts()) == ["Café", "Straße"]
    assert page.inner_text("#matches").startswith("1 of the 3 rows")
    page.fill("#search", "")
    assert page.locator("mark").count() == 0

    found = lucrum.bundles(shop)
    show(found).fill("#search", found[1].items[0])
    assert shown_rows(page) == [set(found[1].labels)]

    show(lucrum.mine([{f"item {number:02}": 99 - number for number in range(30)}], length=30)).fill(
        "#search", "item 29"
    )
    assert page.locator("mark:visible").all_inner_texts() == ["item", "29"]


def test_sorting_is_exact_and_leaves_empty_cells_last(show, shop):
    page = show(lucrum.mine([{"a": 2**60}, {"b": 2**60 + 1}, {"c": 7}]))
    for expected in ("bac", "cab"):
        page.get_by_role("button", name="Earned").click()
        assert shown_rows(page) == [{name} for name in expected]
    page.get_by_role("button", name="Items").click()
    assert shown_rows(page) == [{name} for name in "abc"]

    page = show(lucrum.mine(shop, top=40), PHONE)
    for descending in (True, False):
        page.get_by_role("button", name="Times chance").click()
        cells = column(page, "Times chance")
        filled = sorted(filter(None, cells), key=float, reverse=descending)
        assert 1 < len(filled) < len(cells)
        assert cells == filled + [""] * (len(cells) - len(filled))


@pytest.mark.parametrize("width", [320, 390, 1041])
def test_the_page_fits_its_window_and_no_name_is_cut(show, shop, width):
    names = [f"{LONG}blue", f"{LONG}green", "X" * 120, *MARKUP]
    monthly = lucrum.bundles(lucrum.read(SHOP, period="month"))
    for found in (monthly, lucrum.rules(shop), lucrum.mine(shop, top=30), pairs_of(names)):
        page = show(found, {"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert min(box["width"] for box in boxes(page, "#ranking td.items")) > 200
    assert page.locator(".item > span").evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
    assert set.union(*shown_rows(page)) == set(names)


def test_a_phone_names_each_figure(show, shop):
    page = show(lucrum.bundles(shop), PHONE)
    cells = page.locator("#ranking tbody tr").first.locator("td")
    titles = cells.evaluate_all("all => all.map(cell => getComputedStyle(cell, '::before').content.slice(1, -1))")
    assert titles[2:] == page.locator("#ranking th button").all_text_contents()[2:]


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP])
def test_the_numbers_of_close_dots_do_not_overprint(show, viewport):
    close = [{f"item {number}": 1000 + number} for number in range(30)]
    again = [{f"item {number}": 1} for number in range(30) for _ in range(number % 4)]
    page = show(lucrum.mine([*close, *again, *[{"small": 20}] * 40]), viewport)
    labels = boxes(page, ".scatter .label")
    assert len(labels) > 2
    for one, other in combinations(labels, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        assert min(across, min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])) <= 1


def test_print_has_the_headings_and_the_search_on_every_page(show, shop):
    page = show(lucrum.mine(shop, length=2, top=400))
    page.fill("#search", "tea")
    pages = [" ".join(sheet.extract_text().split()) for sheet in pypdf.PdfReader(io.BytesIO(page.pdf())).pages]
    first = next(number for number, text in enumerate(pages) if "rows on this page" in text)
    assert len(pages[first:-1]) > 2
    for text in pages[first:-1]:
        assert all(words in text for words in ("Earned", "Orders", "Customers", "those with “", "tea"))


def test_right_to_left_names_leave_their_amounts_in_place(show):
    page = show(lucrum.mine([{"קומקום 2": 30, "شاي أخضر": 20, "Cup": 10}], length=3))
    for scope in (".card", "#ranking"):
        names, amounts = boxes(page, f"{scope} .item bdi"), boxes(page, f"{scope} .item:has(bdi) > span + span")
        assert len(names) == 3
        assert all(name["right"] < amount["left"] for name, amount in zip(names, amounts, strict=True))
        assert len({round(amount["right"]) for amount in amounts}) == 1


def test_with_losses_the_total_ends_at_the_net_amount(show):
    page = show(lucrum.mine([{"Printer": -60, "Ink": 100}] * 5, length=2))
    ink, printer, total = boxes(page, ".card .bar i")
    assert printer["right"] == pytest.approx(ink["left"], abs=1) == total["left"]
    assert (printer["width"], total["width"]) == pytest.approx((0.6 * ink["width"], 0.4 * ink["width"]), abs=1)


def test_thin_evidence_gets_a_caution_in_place_of_a_ratio(show):
    page = show(lucrum.mine([{"Caviar": 90, "Vodka": 30}, *[{"Milk": 1, "Bread": 1}] * 124], length=2))
    assert page.locator("#ranking .caution").all_inner_texts()[-1] == "Only 1 order"
    assert column(page, "Times chance") == ["1.0", ""]
    assert page.locator(".card h3").all_inner_texts()[-1] == "2. Too few purchases to act on"


def test_the_words_are_a_merchandisers(show, shop):
    singles = show(lucrum.mine(shop, length=1, top=5)).inner_text("body")
    assert "5 items" in singles
    assert "combination" not in singles
    for found in (lucrum.mine(shop, min_share=0.05, closed=True), lucrum.mine(shop, min_utility=10**9, closed=True)):
        page = show(found)
        text = page.inner_text("header") + page.inner_text("main")
        assert [
            word for word in ("gains", "closed", "utility", "support", "itemset", "`") if word in text.lower()
        ] == []
    assert "Try a lower minimum amount" in text


def test_filters_are_named_at_the_top(show):
    found = lucrum.mine(lucrum.read(SHOP, where="Quantity > 1"), top=9)[:4]
    notices = show(found).locator("header .notice").all_inner_texts()
    assert "where Quantity > 1" in notices[0]
    assert "4 of 9 rows" in notices[1]

    lines = pl.read_csv(SHOP).with_columns(pl.when(pl.col("Order") != pl.col("Order").first()).then("Customer"))
    assert show(lucrum.sequences(lines, top=3, length=2)).inner_text(".notice") == "Left out 1 order with no customer."


def test_markup_in_any_name_shows_as_text(show):
    lines = pl.DataFrame([(group, item) for group in MARKUP for item in MARKUP], schema=["shop", "item"], orient="row")
    data = lucrum.read(lines, transaction="shop", by="shop", utility="1", where="item <> '<b>'")
    for found in (lucrum.mine(data, include=MARKUP[0]), pairs_of(MARKUP)):
        page = show(found)
        page.fill("#search", "<")
        assert set.union(*shown_rows(page)) == set(MARKUP)
        assert page.locator("b, img, a:not([href^='#'])").count() == 0
        assert show(found._repr_html_()).locator("b, img, a, script").count() == 0


def test_a_large_result_shows_its_top_and_says_so(show):
    page = show(pairs_of([f"{LONG * 10}{number}" for number in range(50)]))
    rows = shown_rows(page)
    assert f"room for the first {len(rows)} of 1,225 rows" in page.inner_text(".notice")
    assert len({frozenset(row) for row in rows}) == len(rows) > 500
    page = show(lucrum.mine([{item: item - 100 for item in range(20_000)}, {0: 1}], length=20_000))
    assert "19,994 more items" in page.inner_text(".card")


def test_notebook_displays_leave_the_page_and_each_other_alone(show, shop):
    own = '<table id="own"><tr><th class="items">a<td class="item bar caution">b</table>'
    styles = (
        "all => all.map(one => [...getComputedStyle(one)].map(name => getComputedStyle(one).getPropertyValue(name)))"
    )
    before = show(own).locator("#own, #own *").evaluate_all(styles)
    displays = [lucrum.bundles(shop)._repr_html_(), lucrum.mine(shop, top=500)._repr_html_()]
    page = show(own + "".join(displays))
    assert page.locator("#own, #own *").evaluate_all(styles) == before
    assert page.locator(".lucrum [id], script").count() == 0
    assert page.locator(".lucrum").last.locator("tbody tr").count() == 20
    assert "and 480 more rows" in page.locator(".lucrum").last.inner_text()
    assert max(map(len, displays)) < 40_000


def test_orders_without_a_date_are_not_the_latest_period(show):
    lines = {"order": [1, 2, 3], "item": "a", "utility": 1, "date": [date(2025, 1, 1), date(2026, 1, 1), None]}
    page = show(lucrum.mine(lucrum.read(pl.DataFrame(lines), period="year")))
    assert page.locator(".card .rank").all_inner_texts() == ["2026:", "2025:", "(empty):"]


def test_an_empty_report_says_why_in_whole_sentences(show):
    page = show(lucrum.bundles([{"a": 1, "b": 2}]))
    assert "Take a longer period, or categories with a product table." in page.inner_text("header")
