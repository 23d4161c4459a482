"""`score` measures any itemsets as defined, wherever they come from."""

import io
import random
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from oracle.bundles import Shop
from polars.testing import assert_frame_equal
from random_shops import assert_same, random_shop, shop_data

import lucrum
from lucrum.measures.trends import trend

EXAMPLES = Path(__file__).parent.parent / "examples"
ODD_NAMES = ["007", "a + b", 'say "hi"', "[1]", "=SUM(A1)", "x,y", "Café", "two words"]


@pytest.fixture(scope="module")
def shop():
    return lucrum.read(EXAMPLES / "shop.csv")


@pytest.mark.parametrize("seed", range(12))
def test_scores_are_the_oracles(seed):
    rng = random.Random(seed)
    rows, customers = random_shop(rng)
    shop = Shop(rows, customers)
    itemsets = [rng.choices([*shop.items, -5, 999], k=rng.randint(1, 8)) for _ in range(8)] + rng.sample(rows, 8)
    found = lucrum.score(shop_data(rows, customers), itemsets)
    assert_same(found, list(map(shop.score, itemsets)))


def test_explain_is_score_on_the_results_own_data(shop):
    found = lucrum.mine(shop, top=30)
    scores = lucrum.score(shop, found).to_polars()
    assert_frame_equal(found.explain().select(scores.columns), scores)


def test_bundles_and_rules_score_as_they_were_found(shop):
    found = lucrum.bundles(shop, overlap=True)
    assert_frame_equal(lucrum.score(shop, found).to_polars().drop("lift"), found.to_polars())
    rules = lucrum.rules(shop)
    for result in (rules, found):
        for given in (result, list(result), result.to_polars(), result.to_pandas()):
            assert [row.utility for row in lucrum.score(shop, given)] == [row.utility for row in result]


def test_items_go_by_id_or_label_and_unknown_ones_keep_their_names(shop):
    scores = lucrum.score(shop, [["Green tea", "E10"], ("T10", "Teapot", "E10"), ["Teapot", "Ant farm"]])
    assert scores[0] == scores[1]
    assert scores[0].labels == ("Teapot", "Green tea")
    assert scores[2][:3] == (("Ant farm", "E10"), 0, 0)
    assert "not in the data: 'Ant farm'" in scores.summary()
    assert lucrum.score([{1: 2}], [[1, "x"], [1]]).to_polars()["items"].to_list() == [["1", "x"], ["1"]]
    assert len(lucrum.score(shop, [])) == 0


@pytest.mark.parametrize(
    ("itemsets", "message"),
    [
        (["E10", "T10"], "a list for each itemset"),
        ([["E10"], []], "itemset 2 is empty"),
        (5, "not int"),
        ([[1.5]], "1.5"),
    ],
)
def test_wrong_itemsets_are_refused(shop, itemsets, message):
    with pytest.raises(lucrum.QueryError, match=message):
        lucrum.score(shop, itemsets)


def test_a_label_of_several_items_is_refused():
    data = lucrum.read(pl.DataFrame({"order": [1, 1], "sku": ["a", "b"], "description": "Mug", "utility": 1}))
    with pytest.raises(lucrum.QueryError, match="the label of 2 items"):
        lucrum.score(data, [["Mug"]])


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "jsonl", "parquet", "xlsx", "txt"])
def test_every_format_that_holds_a_result_is_read_back(shop, ending, tmp_path):
    by_country = lucrum.read(EXAMPLES / "shop.csv", by="Country")
    results = lucrum.bundles(shop), lucrum.rules(shop, top=4), lucrum.mine(shop, top=5), lucrum.bundles(by_country)
    for found in (*results, results[0][:0]):
        found.write(path := tmp_path / f"saved.{ending}")
        assert_frame_equal(lucrum.score(shop, path).to_polars(), lucrum.score(shop, found).to_polars())
    assert len(lucrum.score(shop, results[3])) == len({row.items for row in results[3]}) < len(results[3])


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "xlsx"])
def test_odd_names_come_back_whole(ending, tmp_path):
    data = lucrum.read([dict.fromkeys(ODD_NAMES, 1)])
    found = lucrum.mine(data, max_length=2, min_utility=0)
    found.write(path := tmp_path / f"saved.{ending}")
    assert [row[:3] for row in lucrum.score(data, path)] == [row[:3] for row in found]


def test_the_cells_of_released_workbooks_and_of_lists_made_by_hand_are_read(tmp_path):
    data = lucrum.read([dict.fromkeys(ODD_NAMES, 1)])
    pl.DataFrame({"Items": ['007 + "a + b"', 'two words + say "hi"', "x,y"]}).write_excel(path := tmp_path / "old.xlsx")
    assert [row.utility for row in lucrum.score(data, path)] == [2, 2, 1]


def test_files_that_hold_no_itemsets_are_refused(shop, tmp_path):
    for name in ("table", "report.html"):
        lucrum.bundles(shop).write(tmp_path / name)
        with pytest.raises(lucrum.InputError, match=r"save the result as \.csv"):
            lucrum.score(shop, tmp_path / name)
    with pytest.raises(lucrum.InputError, match="no column 'items'"):
        lucrum.score(shop, EXAMPLES / "shop.csv")
    data = lucrum.read([{"two words": 1, "one": 1}])
    lucrum.mine(data, top=3).write(tmp_path / "saved.txt")
    with pytest.raises(lucrum.InputError, match="cannot tell 'two words' from several items"):
        lucrum.score(data, tmp_path / "saved.txt")


def test_scores_never_replace_their_list(shop, tmp_path):
    lucrum.bundles(shop).write(path := tmp_path / "bundles.csv")
    with pytest.raises(lucrum.OutputError):
        lucrum.score(shop, path).write(path)


def test_a_category_is_worth_its_descendants():
    data = lucrum.read(EXAMPLES / "shop.csv", products=EXAMPLES / "shop_products.csv", taxonomy=["Category"])
    found = lucrum.mine(data, top=30, min_length=2)
    assert any("Coffee" in row.items for row in found)
    assert [row[:3] for row in lucrum.score(data, found)] == [row[:3] for row in found]
    assert [row[1:3] for row in lucrum.bundles(data)] == [row[1:3] for row in lucrum.bundles(EXAMPLES / "shop.csv")]
    with pytest.raises(lucrum.QueryError, match="is a category"):
        lucrum.bundles(data, exclude="Coffee")
    with pytest.raises(lucrum.QueryError, match="'C10' stands beside its category 'Coffee'"):
        lucrum.score(data, [["Tea", "C10"], ["Coffee", "C10", "unknown"]])
    level = lucrum.read(EXAMPLES / "shop.csv", products=EXAMPLES / "shop_products.csv", level="Category")
    among_items, alone = (lucrum.score(each, [["Tea", "Tea ware"]])[0] for each in (data, level))
    assert (among_items.parts, among_items.rest_of_basket) == (alone.parts, alone.rest_of_basket)


def test_periods_show_what_rises_and_falls(shop):
    found = lucrum.bundles(shop)
    files = pl.concat(pl.read_csv(EXAMPLES / name) for name in ("shop.csv", "shop_next_quarter.csv"))
    scores, shop = lucrum.score(lucrum.read(files, period="month"), found), lucrum.read(files)
    movers = [
        line.partition(",")[0] for line in scores.summary().splitlines() if line.startswith(("rising", "falling"))
    ]
    assert movers == ["rising: Cold brew + Carafe", "falling: Cocoa + Marshmallows"]

    monthly = trend(found.answer.table.itemsets(), shop.dataset, "month")
    assert monthly.names == scores.to_polars()["group"].unique(maintain_order=True).to_list()
    assert monthly.supports.T.ravel().tolist() == [row.support for row in scores]
    assert monthly.utilities.T.ravel().tolist() == [100 * row.utility for row in scores]
    assert monthly.transactions.sum() == len(shop)


def test_a_trend_keeps_empty_periods_and_leaves_out_rows_without_a_date():
    days = [date(2026, 1, 31), None, date(2026, 2, 2)]
    data = lucrum.read(pl.DataFrame({"order": [1, 2, 3], "item": "a", "utility": [1, 2, 4], "date": days}))
    daily = trend(lucrum.mine(data, top=1).answer.table.itemsets(), data.dataset)
    assert (daily.period, daily.names[1], daily.transactions.tolist()) == ("day", "2026-02-01", [1, 0, 1])
    assert daily.utilities.tolist() == [[1, 0, 4]]
    undated = lucrum.mine([{1: 1}], top=1).answer
    assert trend(undated.table.itemsets(), undated.dataset) is None


def test_an_itemset_that_groups_share_is_scored_once_in_any_form(tmp_path):
    lines = {"order": [1, 1, 2, 2], "item": ["a", "b"] * 2, "utility": [1, 2, 2, 1], "store": ["x", "x", "y", "y"]}
    data = pl.DataFrame(lines)
    found = lucrum.mine(lucrum.read(data, by="store"), length=2)
    found.write(workbook := tmp_path / "found.xlsx")
    for given in (
        found,
        workbook,
        io.BytesIO(workbook.read_bytes()),
        list(found),
        found[0],
        found.to_pandas(),
        found.to_polars().lazy(),
    ):
        assert [row[:3] for row in lucrum.score(data, given)] == [(("a", "b"), 6, 2)]


def test_swapped_arguments_and_rows_of_sequences_are_refused(shop):
    with pytest.raises(lucrum.QueryError, match="the sales first"):
        lucrum.score(lucrum.mine(shop, top=1), shop)
    with pytest.raises(lucrum.InputError, match="holds sequences"):
        lucrum.score(shop, list(lucrum.sequences(shop, top=1, max_length=2)))


def test_blank_rows_of_a_typed_list_are_skipped(shop, tmp_path):
    (typed := tmp_path / "list.csv").write_text("Items,note\nTeapot + Green tea,new\n,\n\nWhisk + Matcha,\n")
    assert [row.support for row in lucrum.score(shop, typed)] == [68, 34]
