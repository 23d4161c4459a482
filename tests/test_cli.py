import inspect
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import lucrum
from lucrum.cli import run
from lucrum.cli.arguments import COMMANDS, command_named
from lucrum.cli.messages import respell
from lucrum.errors import Message, Option, ReadCall, Verb

EXAMPLES = Path(__file__).parent.parent / "examples"
COMMAND = [sys.executable, "-m", "lucrum"]

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and devices")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    items = " ".join(map(str, range(1, 17)))
    (tmp_path / "basket.txt").write_text(f"{items}:136:{items}\n")  # 65,535 itemsets
    monkeypatch.setenv("PYTHONPATH", str(Path(lucrum.__file__).resolve().parent.parent))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(capfd):
    def call(*arguments):
        status = run(arguments)
        out, err = capfd.readouterr()
        return status, out, [line for line in err.splitlines() if "compiling" not in line]

    return call


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"describe", "convert"}))
def test_every_python_option_is_on_the_command_line(name):
    command = command_named(name)
    flags = {flag.name for flags in (command.arguments, *command.groups.values()) for flag in flags}
    functions = [getattr(lucrum, name), *([] if name == "generate" else [lucrum.read])]
    names = {option for function in functions for option in inspect.signature(function).parameters}
    assert names - flags <= {"data", "client"}


def test_help_fits_two_screens_and_loads_no_heavy_library():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "mine", "--help"], capture_output=True)
    lines = done.stdout.decode().splitlines()
    assert (done.returncode, "examples:" in lines) == (0, True)
    assert len(lines) <= 80
    assert max(map(len, lines)) <= 100
    assert not any(name in done.stderr for name in (b"numba", b"polars", b"numpy"))


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("basket.txt --min-utility 130 --exclude 1 -o out.txt", {"polars", "difflib", "pandas"}),
        ("basket.txt --min-utility 136 -o out.txt", {"polars", "json"}),
        ("basket.txt --top 9 --min-bond 0.5 --format spmf", {"polars"}),
        ("sales.csv --utility Price*Quantity", {"sqlglot", "pandas", "pyarrow"}),
    ],
)
@pytest.mark.slow
def test_a_small_job_loads_only_what_it_needs(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "mine", *arguments.split()]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "rich", "jinja2", *unwanted}


def test_a_warning_is_one_plain_line(command):
    status, _, (warning, *_) = command("mine", "sales.csv", "--exclude", "Tepot")
    assert status == 0
    assert warning.startswith(
        "lucrum: warning: --exclude names 'Tepot', which is no item of the data; did you mean 'Teapot'"
    )


def test_a_misplaced_url_keeps_its_password(command):
    for arguments in (["mine", "sales.csv"], []):
        (line,) = command(*arguments, "postgresql://me:secret@localhost/shop")[2]
        assert ("localhost/shop" in line, "secret" in line) == (True, False)


def test_groups_are_counted_in_any_format(command):
    status, out, _ = command("mine", "sales.csv", "--period", "year", "--length", "1", "--count", "--format", "jsonl")
    assert (status, json.loads(out)["count"]) == (0, 17)


@pytest.mark.parametrize(
    ("format", "shown"),
    [("table", "affinity"), ("csv", '"[27, 10]"'), ("jsonl", '"add_on":10,'), ("spmf", "#PARTS: 27 10 ")],
)
def test_explain_puts_the_measures_into_any_format(command, format, shown):
    assert shown in command("mine", "bakery.txt", "--top", "1", "--explain", "--format", format)[1]


@pytest.mark.parametrize(
    ("option", "line"),
    [
        ("--min-bond=0.1", "1 2 #UTIL: 15 #BOND: 0.6666666666666666"),
        ("--min-all-confidence=10%", "1 2 #UTIL: 15 #ALLCONF: 0.6666666666666666"),
        ("--average", "1 2 #AUTIL: 7.5"),
    ],
)
def test_measures_are_tagged_as_by_spmf(command, folder, option, line):
    (folder / "few.txt").write_text("1 2:6:2 4\n1 2:9:4 5\n2:1:1\n")
    assert command("mine", "few.txt", "--length", "2", option, "--format", "spmf")[1] == f"{line}\n"


def test_with_no_threshold_the_top_20_are_shown(command):
    status, out, summary = command("mine", "sales.csv")
    assert (status, out.count("\n")) == (0, 21)
    assert "the top 20 are shown" in summary[-1]
    assert "transaction=Order, item=SKU" in summary[1]


def test_count_has_no_default_top(command):
    assert command("mine", "basket.txt", "--count")[:2] == command("count", "basket.txt")[:2] == (0, "65535\n")


def test_a_command_to_try_is_the_one_that_ran(command, folder):
    (folder / "open.csv").write_text("Order,SKU,Sales,Profit\n1,a,5,2\n")
    assert "try lucrum bundles open.csv --utility " in command("bundles", "open.csv")[2][0]


def test_a_piped_table_is_whole(command):
    assert command("mine", "basket.txt", "--min-utility", "1")[1].count("\n") == 65_536


def test_an_empty_result_is_no_error(command):
    status, out, (_, summary) = command("mine", "bakery.txt", "--min-share", "99%")
    assert (status, out.split()) == (0, ["utility", "support", "length", "share", "items"])
    assert "try a lower --min-share (or --top 20 in its place)" in summary


@pytest.mark.parametrize(
    ("names", "ids"),
    [(["Mug, large"], ["H10"]), (["Teapot, Green tea"], ["T10", "T20"]), (["Mug, large", "T20"], ["H10", "T20"])],
)
def test_names_may_hold_commas_and_spaces(command, names, ids):
    options = [f"--include={name}" for name in names]
    _, out, _ = command("mine", "sales.csv", *options, "--length", str(len(ids)), "--format", "jsonl")
    assert json.loads(out)["items"] == ids


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mine missing.csv", "missing.csv"),
        ("mine missing.csv -o nowhere/out.csv", "there is no folder"),
        ("mine missing.csv -o out.doc", "or set --format"),
        ("mine missing.csv -o .", "names a folder"),
        ("mine missing.csv --format xml", "there is no format 'xml'"),
        ("mine missing.csv --min-utility 1 --min-share 1%", "--min-utility and --min-share"),
        ("mine sales.csv -o sales.csv", "is an input"),
        ("mine sa*.csv -o sales.csv", "is an input"),
        ("mine sales.csv --top many", "needs a whole number"),
        ("mine sales.csv --min-utilty 3", "did you mean --min-utility?"),
        ("mine sales.csv bakery.txt", "put a glob"),
        ("mine sales.csv --include POST,Tepot", "'Teapot'"),
        ("mine sales.csv --count -o out.csv", "is one number"),
        ("count sales.csv --format csv", "is one number"),
        ("bundles sales.csv --min-utility 5", "no option of this command, but of mine, count and sequences"),
        ("mine sales.csv --min_utility 5", "did you mean --min-utility?"),
        ("convert bakery.txt bakery.txt", "is an input"),
        ("convert missing.csv out.doc", "cannot tell a format"),
        ("mine sales.csv --include Caf\udce9", "is not in the encoding"),
        ("mine", "INPUT"),
        ("dig", "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(command, arguments, message):
    status, out, (line,) = command(*arguments.split())
    assert (status, out) == (2, "")
    assert message in line


def test_a_missing_extra_is_refused_before_reading(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    assert 'pip install ".[excel]"' in command("mine", "missing.csv", "-o", "out.xlsx")[2][0]


@pytest.mark.parametrize(
    ("part", "python", "shell"),
    [
        (Option("min_utility"), "`min_utility`", "--min-utility"),
        (Option("decimal", ","), '`decimal=","`', "--decimal ','"),
        (Option("exclude", ["A B", "-x"]), '`exclude=["A B", "-x"]`', "--exclude 'A B' --exclude=-x"),
        (Option("header", False), "`header=False`", "--no-header"),
        (Verb("bundles"), "lucrum.bundles()", "lucrum bundles"),
        (ReadCall("a b", (Option("item", "C"),)), 'lucrum.read("a b", item="C")', "lucrum mine 'a b' --item C"),
    ],
)
def test_python_and_the_command_each_spell_options_their_way(part, python, shell):
    message = Message("try ", Message(part))
    assert (message, respell(message)) == (f"try {python}", f"try {shell}")


def test_converted_and_generated_files_can_be_mined(command):
    assert command("convert", "sales.csv", "sales.txt")[0] == 0
    assert command("mine", "sales.txt")[1] == command("mine", "sales.csv")[1]
    assert command("generate", "made.txt", "--transactions", "50", "--items", "30", "--seed", "3")[0] == 0
    assert "transactions  50\n" in command("describe", "made.txt")[1]


@posix
def test_dev_stdout_appends_where_the_shell_does(folder):
    log = folder / "log"
    log.write_text("before\n")
    with log.open("a") as stream:
        arguments = ["mine", "-", "--top", "1", "-o", "/dev/stdout", "--format", "spmf"]
        subprocess.run([*COMMAND, *arguments], input=b"1 2:5:2 3\n", stdout=stream, check=True)
    assert log.read_text() == "before\n1 2 #UTIL: 5\n"


@posix
@pytest.mark.parametrize("format", ["table", "parquet"])
@pytest.mark.parametrize(("event", "status"), [("closed pipe", 0), ("Ctrl-C", 130)])
@pytest.mark.slow
def test_stopping_in_mid_write_is_quiet(format, event, status):
    arguments = ["mine", "basket.txt", "--min-utility", "1", "--format", format]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close() if event == "closed pipe" else process.send_signal(signal.SIGINT)
        try:
            assert process.wait(30) == status
        finally:
            process.kill()
        assert [line for line in process.stderr if b"compiling" not in line] == []


@posix
def test_a_terminal_gets_wrapped_lines_and_a_count_of_the_rest():
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 70))
    output = b""
    with subprocess.Popen([*COMMAND, "mine", "basket.txt", "--min-utility", "1"], stdout=terminal):
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):  # Linux ends a terminal with an error
            while chunk := stream.read(4096):
                output += chunk
    _, first, second, *rest = output.decode().splitlines()
    assert max(map(len, [first, second, *rest])) <= 70
    assert second.startswith(" " * first.index("1 + 2") + "+ ")
    assert rest[-1].startswith("... and 65,435 more itemsets")


def test_every_where_counts(command):
    both = command("mine", "sales.csv", "--where", "Quantity > 1 OR SKU = 'T20'", "--where", "Price > 10")
    assert both[:2] == command("mine", "sales.csv", "--where", "(Quantity > 1 OR SKU = 'T20') AND Price > 10")[:2]
    assert both[0] == 0
