"""What an analyst sees of `bundles`, `rules` and `score`, and the example that the manual shows them on."""

import runpy
from pathlib import Path

import polars as pl
import pytest
from oracle.bundles import Shop
from random_shops import assert_same

import lucrum
from lucrum.cli import run
from lucrum.display.terminal import table_text

EXAMPLES = Path(__file__).parent.parent / "examples"
SHOP = EXAMPLES / "shop.csv"


@pytest.fixture
def command(capfd):
    def lines(*arguments):
        assert run(list(map(str, arguments))) == 0
        out, err = capfd.readouterr()
        return out.splitlines(), err

    return lines


def test_the_script_makes_the_example_files(tmp_path):
    runpy.run_path(EXAMPLES / "make_shop.py")["write"](tmp_path)
    assert len(made := list(tmp_path.iterdir())) == 3
    assert all(file.read_text() == (EXAMPLES / file.name).read_text() for file in made)


def test_the_example_gives_the_oracles_bundles():
    orders = pl.read_csv(SHOP).with_columns(cents=(pl.col("Quantity") * pl.col("Price") * 100).round().cast(int))
    orders = orders.group_by("Order").agg("SKU", "cents", pl.first("Customer"))
    shop = Shop([dict(zip(*row, strict=True)) for row in orders["SKU", "cents"].rows()], orders["Customer"].to_list())
    found = lucrum.bundles(lucrum.read(SHOP, utility="Quantity * Price * 100"), overlap=True)
    assert_same(found, shop.bundles(overlap=True))


def test_the_first_command_gives_the_planted_bundles_without_the_best_seller(command):
    (heading, *lines), _ = command("bundles", SHOP)
    assert heading.split()[:3] == ["Bundle", "Orders", "Earned"]
    assert len(lines) == 6
    assert any(line.startswith("Teapot + Green tea") for line in lines)
    assert lucrum.mine(SHOP, top=1)[0].labels == ("House blend",)
    assert not any("House blend" in line for line in lines)


@pytest.mark.parametrize("grouping", [{}, {"by": "Country || ' and islands'"}])
def test_tables_fit_80_columns_with_long_names_and_large_amounts(grouping):
    lines = pl.read_csv(SHOP).with_columns(
        pl.col("Description") + " IN A RED RETROSPOT GIFT BOX", pl.col("Quantity") * 100
    )
    data = lucrum.read(lines, **grouping)
    found = lucrum.bundles(data)
    for result in (found, lucrum.rules(data), lucrum.rules(data, given="E10"), lucrum.score(data, found)):
        assert len(result) > 0
        assert max(map(len, "".join(table_text(result.answer, 20, 80)).splitlines())) <= 80


def test_rules_say_what_to_offer_how_often_it_is_taken_and_what_it_adds(command):
    (heading, first, *_), err = command("rules", SHOP, "--given", "Teapot")
    best = lucrum.rules(SHOP, given="Teapot")[0]
    assert heading.split()[:4] == ["Offer", "Orders", "Take-up", "Add-on"]
    assert first.split()[:5] == ["Green", "tea", str(best.support), f"{best.confidence:.1%}", f"{best.add_on:,}"]
    assert "given Teapot" in err


def test_score_checks_last_quarters_list(command, tmp_path):
    command("bundles", SHOP, "-o", saved := tmp_path / "bundles.csv")
    (_, *lines), _ = command("score", EXAMPLES / "shop_next_quarter.csv", saved)
    assert [line.split("  ")[0] for line in lines] == [" + ".join(row.labels) for row in lucrum.bundles(SHOP)]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["bundles", EXAMPLES / "sales.csv"], "too few orders"),
        (["bundles", SHOP, "--include", "House blend"], "no association"),
        (["rules", SHOP, "--given", "House blend"], "no association"),
        (["rules", SHOP, "--given", "Dripper,Filters"], "nothing else sells with Dripper or Filters beyond chance"),
        (["rules", SHOP, "--given", "Dripper", "--exclude", "Filters"], "nothing else sells with Dripper"),
        (["bundles", SHOP, "--min-support", "70"], "lower --min-support"),
        (["bundles", SHOP, "--max-buyer-share", "1%"], "--max-buyer-share 1"),
        (["bundles", SHOP, "--length", "5"], "a shorter --length"),
        (["rules", SHOP, "--min-confidence", "99%"], "a lower --min-confidence"),
        (["bundles", SHOP, "--period", "week"], "too few orders"),
    ],
)
def test_no_rows_come_with_the_reason_and_a_way_on(command, arguments, why):
    _, err = command(*arguments)
    assert why in err
    assert "lucrum mine" in err


def test_a_basket_that_no_rule_could_use_is_named_as_the_cause():
    assert "`given` is empty" in lucrum.rules(SHOP, given=[]).summary()
    assert "`given` is all in `exclude`" in lucrum.rules(SHOP, given="Teapot", exclude="E10").summary()
