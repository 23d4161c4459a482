"""Make the sales of a made-up tea and coffee shop: `python examples/make_shop.py [FOLDER]`.

Some orders are for an occasion, whose items truly go together. The rest of each order is drawn by popularity alone, so
House blend sells best and is in no bundle. Some purchases bring the customer back for another.
"""

import csv
import random
import sys
from datetime import date, timedelta
from pathlib import Path

# SKU, description, category, department, price, cost, and how often it is bought for no reason
PRODUCTS = [
    ("C10", "House blend", "Coffee", "Drinks", 11.49, 5.20, 42),
    ("C11", "Espresso beans", "Coffee", "Drinks", 13.95, 6.40, 5),
    ("C12", "Decaf", "Coffee", "Drinks", 10.90, 5.10, 6),
    ("C13", "Cold brew", "Coffee", "Drinks", 9.50, 3.80, 2),
    ("D10", "Cocoa", "Cocoa", "Drinks", 7.90, 3.10, 3),
    ("T10", "Green tea", "Tea", "Drinks", 6.85, 2.30, 5),
    ("T11", "Earl Grey", "Tea", "Drinks", 6.40, 2.60, 9),
    ("T12", "Chai", "Tea", "Drinks", 7.20, 2.90, 6),
    ("T13", "Matcha", "Tea", "Drinks", 18.00, 8.50, 2),
    ("T14", "Peppermint", "Tea", "Drinks", 5.20, 1.70, 6),
    ("E10", "Teapot", "Tea ware", "Equipment", 27.50, 12.80, 2),
    ("E11", "Tea strainer", "Tea ware", "Equipment", 4.90, 1.45, 2),
    ("E12", "Whisk", "Tea ware", "Equipment", 12.00, 4.10, 1),
    ("E13", "Teacups", "Tea ware", "Equipment", 16.00, 6.90, 2),
    ("E20", "Grinder", "Coffee ware", "Equipment", 42.00, 25.50, 2),
    ("E21", "Dripper", "Coffee ware", "Equipment", 18.90, 8.20, 1),
    ("E22", "Filters", "Coffee ware", "Equipment", 3.50, 1.10, 2),
    ("E23", "Carafe", "Coffee ware", "Equipment", 21.00, 9.60, 1),
    ("E30", "Kettle", "Kitchen", "Equipment", 54.90, 33.00, 3),
    ("E31", "Mug", "Kitchen", "Equipment", 8.50, 3.20, 7),
    ("S10", "Shortbread", "Biscuits", "Food", 3.90, 1.60, 9),
    ("S11", "Biscotti", "Biscuits", "Food", 4.60, 1.90, 6),
    ("S20", "Honey", "Pantry", "Food", 5.60, 2.70, 5),
    ("S21", "Marshmallows", "Pantry", "Food", 2.99, 0.90, 1),
]
# The share of orders in January and in September, and how likely each item is on that occasion
OCCASIONS = [
    (0.07, 0.07, {"Teapot": 1, "Green tea": 0.7, "Teacups": 0.45}),
    (0.05, 0.05, {"Dripper": 1, "Filters": 0.9}),
    (0.04, 0.04, {"Grinder": 1, "Espresso beans": 0.8}),
    (0.04, 0.04, {"Matcha": 1, "Whisk": 0.7}),
    (0.09, 0.00, {"Cocoa": 1, "Marshmallows": 0.8}),
    (0.00, 0.11, {"Cold brew": 1, "Carafe": 0.7}),
]
# Who buys these comes back, weeks later, for that
RETURNS_FOR = {("Teapot", "Green tea"): "Tea strainer", ("Grinder",): "Espresso beans", ("Dripper",): "Filters"}
COUNTRIES = {"UK": 5, "France": 3, "Germany": 2}
FIRST, NEXT_QUARTER, END = date(2026, 1, 1), date(2026, 7, 1), date(2026, 10, 1)


def orders(rng):
    """Each order as its day, customer, country and items."""
    countries = rng.choices(list(COUNTRIES), list(COUNTRIES.values()), k=900)
    names, popularity = [product[1] for product in PRODUCTS], [product[6] for product in PRODUCTS]
    days, due = (END - FIRST).days, {}
    for day in range(days):
        visits = due.pop(day, []) + [(rng.randrange(len(countries)), None) for _ in range(rng.randint(5, 10))]
        for customer, reason in visits:
            items, chance = {reason} - {None}, rng.random()
            for winter, summer, likelihoods in [] if reason else OCCASIONS:
                if (chance := chance - winter - (summer - winter) * day / days) < 0:
                    items = {item for item, likelihood in likelihoods.items() if rng.random() < likelihood}
                    break
            for bought, later in RETURNS_FOR.items():
                if items.issuperset(bought) and rng.random() < 0.6:
                    due.setdefault(day + rng.randint(7, 35), []).append((customer, later))
            items.update(rng.choices(names, popularity, k=rng.choice([0, 0, 1, 1, 2] if items else [1, 2, 2, 3, 3, 4])))
            yield FIRST + timedelta(day), 1000 + customer, countries[customer], items


def write(folder):
    rng = random.Random(2026)
    header = ["Order", "Date", "Customer", "Country", "SKU", "Description", "Quantity", "Price"]
    files = {"shop.csv": [header], "shop_next_quarter.csv": [header]}
    for order, (day, customer, country, items) in enumerate(orders(rng), start=5001):
        for sku, name, _, department, price, *_ in PRODUCTS:
            if name in items:
                quantity = 1 if department == "Equipment" else rng.choice([1, 1, 1, 2, 2, 3])
                line = [order, day, customer, country, sku, name, quantity, f"{price:.2f}"]
                files["shop.csv" if day < NEXT_QUARTER else "shop_next_quarter.csv"].append(line)
    files["shop_products.csv"] = [["SKU", "Category", "Department", "Cost"]] + [
        [sku, category, department, f"{cost:.2f}"] for sku, _, category, department, _, cost, _ in PRODUCTS
    ]
    for name, lines in files.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(lines)


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
