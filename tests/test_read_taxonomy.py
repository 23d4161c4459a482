"""Categories from a file of child,parent lines, and from columns."""

import subprocess
import sys
from fractions import Fraction

import polars as pl
import pytest
from tables import save

import lucrum
from lucrum.core.arrays import MAX_TOTAL

SPMF = "1 2 30:6:1 2 3\n30 4:9:4 5\n"
PARENTS = "1,10\n2,10\n10,100\n30,100\n77,20\n"
TREE = {1: 10, 2: 10, 4: None, 10: 100, 30: 100, 100: None}
LINES = pl.DataFrame({"order": [1, 1, 2, 2], "item": ["ball", "kite", "leek", "pea"], "amount": [1, 2, 3, 4]})


def tree_of(data):
    catalog = data.dataset.catalog
    ids = catalog.ids.to_list()
    assert ids == sorted(ids)
    return {ids[code]: None if parent < 0 else ids[parent] for code, parent in enumerate(catalog.parents)}


def cells_of(data):
    ids, unit = data.dataset.catalog.ids.to_list(), 10**data.dataset.decimals
    cells = (cell for part in data.dataset.chunks() for cell in zip(*part.rows[1:], strict=True))
    return [(ids[code], Fraction(int(units), unit)) for code, units in cells]


def with_file(folder, parents, source=None):
    return lucrum.read(
        save(folder, SPMF, "s.txt") if source is None else source, taxonomy=save(folder, parents, "parents.txt")
    )


@pytest.mark.parametrize(
    "parents",
    [
        PARENTS,
        "\ufeffchild,parent\r\n" + PARENTS.replace("\n", "\r\n").rstrip(),
        "# made by hand\n\n" + PARENTS.replace(",", " ; ") + "1;10\n;\n",
        PARENTS.replace(",", "\t").replace("\n", "\t\n"),
        PARENTS.replace("\n", ".0\n") + "100,\n",
        '"1","10"\n' + PARENTS,
    ],
)
def test_a_file_gives_each_item_its_ancestors(tmp_path, parents):
    data = with_file(tmp_path, parents)
    assert tree_of(data) == TREE
    assert cells_of(data) == [(1, 1), (2, 2), (30, 3), (30, 4), (4, 5)]
    assert tmp_path / "parents.txt" in data.dataset.origin.files


def test_named_categories_over_numbered_items_keep_the_labels(tmp_path):
    data = with_file(tmp_path, '2,"Tea, cups"\n', save(tmp_path, "@ITEM=2=Cup\n2 10:3:1 2\n", "s.txt"))
    assert tree_of(data) == {"10": None, "2": "Tea, cups", "Tea, cups": None}
    assert data.dataset.catalog.labels.to_list() == ["10", "Cup", "Tea, cups"]
    assert cells_of(data) == [("2", 1), ("10", 2)]


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ("100,10", "line 6: the categories form a cycle, 10 > 100 > 10"),
        ("8,8", "line 6: the categories form a cycle, 8 > 8"),
        ("2,20", "line 6: '2' has two parents: '20' here, and '10' in line 2"),
        ("5,4", "line 6: '4' is both an item and a category"),
        ("5,6,7", "line 6: expected child,parent"),
        ("5 6", "line 6: expected child,parent"),
        ('"5"6,7', "line 6: a quote"),
    ],
)
def test_a_fault_in_the_file_is_refused_with_its_line(tmp_path, more, complaint):
    with pytest.raises(lucrum.InputError, match=f"parents.txt, {complaint}"):
        with_file(tmp_path, f"{PARENTS}{more}\n")


@pytest.mark.parametrize("parents", ["", "tea,drinks\n"])
def test_a_file_for_other_data_is_refused(tmp_path, parents):
    with pytest.raises(lucrum.InputError, match="no item of the data has a parent"):
        with_file(tmp_path, parents)


def test_decimals_leave_room_for_every_level(tmp_path):
    data = with_file(tmp_path, PARENTS, [{1: 4 * 10**16, 2: 0.25, 30: -0.5}])
    dataset = data.dataset
    assert cells_of(data) == [(1, 4 * 10**16), (2, Fraction("0.2")), (30, Fraction("-0.5"))]
    assert (dataset.gains, dataset.losses, dataset.origin.rounded) == (4 * 10**17 + 2, 5, True)
    assert 3 * (dataset.gains + dataset.losses) <= MAX_TOTAL


@pytest.mark.slow
def test_integer_ids_need_no_polars(tmp_path):
    program = "import lucrum, sys; lucrum.read(sys.argv[1], taxonomy=sys.argv[2]); sys.exit('polars' in sys.modules)"
    files = save(tmp_path, SPMF, "s.txt"), save(tmp_path, PARENTS, "parents.txt")
    assert subprocess.run([sys.executable, "-c", program, *files], check=False).returncode == 0


@pytest.mark.slow
def test_a_cluster_reads_the_same_categories(tmp_path):
    from distributed import Client

    lines = save(tmp_path, "order,item,amount,group\n1,1,40000000000000000,x\n1,2,0.25,a\n2,30,3,a\n")
    parents = save(tmp_path, PARENTS, "parents.txt")
    settings = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, n_workers=2, protocol="tcp", host="127.0.0.1", scheduler_kwargs=settings) as client:
        for source, taxonomy in (save(tmp_path, SPMF, "s.txt"), parents), (lines, parents), (lines, ["group"]):
            local, spread = (
                lucrum.read(source, taxonomy=taxonomy),
                lucrum.read(source, taxonomy=taxonomy, client=client),
            )
            assert spread.dataset.distributed is not None
            assert (tree_of(spread), spread.dataset.gains) == (tree_of(local), local.dataset.gains)
            assert sorted(cells_of(spread)) == sorted(cells_of(local))


def with_columns(groups, departments, in_lines, taxonomy=("group", "department")):
    products = LINES.select("item", group=pl.Series(groups), department=pl.Series(departments))
    if in_lines:
        return lucrum.read(LINES.join(products, on="item", maintain_order="left"), taxonomy=list(taxonomy))
    return lucrum.read(LINES, products=products, taxonomy=list(taxonomy))


@pytest.mark.parametrize("in_lines", [False, True])
def test_columns_pass_over_empty_cells_and_tell_levels_apart(in_lines):
    assert tree_of(with_columns(["Toys", None, "Soup", None], ["Toys", "Toys", "Food", None], in_lines)) == {
        "ball": "Toys (group)",
        "kite": "Toys (department)",
        "Toys (group)": "Toys (department)",
        "Toys (department)": None,
        "leek": "Soup",
        "Soup": "Food",
        "Food": None,
        "pea": None,
    }


@pytest.mark.parametrize("in_lines", [False, True])
@pytest.mark.parametrize(
    ("groups", "complaint", "parent"),
    [
        (["Play", "Other", "Other", "Soup"], "row 3: 'Other' has two parents, 'Toys' and 'Food'", "Other / Food"),
        (["Play", "Play", "pea", "pea"], "row 3: 'pea' is both an item and a category", "all pea"),
    ],
)
def test_a_fault_in_the_columns_is_refused_with_a_remedy_that_works(in_lines, groups, complaint, parent):
    departments = ["Toys", "Toys", "Food", "Food"]
    with pytest.raises(lucrum.InputError, match=complaint) as refusal:
        with_columns(groups, departments, in_lines)
    assert tree_of(with_columns(groups, departments, in_lines, refusal.value.options["taxonomy"]))["leek"] == parent


def test_an_item_has_one_category_across_files(tmp_path):
    for name, group in ("a.csv", "Drinks"), ("b.csv", "Herbs"):
        save(tmp_path, f"order,item,amount,group\n1,tea,2,{group}\n", name)
    with pytest.raises(lucrum.InputError, match=r"b\.csv: 'tea' has two parents, 'Drinks' and 'Herbs'"):
        lucrum.read(tmp_path, taxonomy=["group"])
