import signal
import subprocess
import sys

import pytest

from priorcast.cli.main import COMMANDS

LIST_HEAVY_IMPORTS = """
import sys
from priorcast.cli.main import main
for arguments in [["--help"], ["forecast", "-", "--h", "0"], *([c, "-h"] for c in sys.argv[1:])]:
    try:
        main(arguments)
    except SystemExit:
        pass
print("imported:", sorted({"torch", "pandas", "numpy"} & set(sys.modules)))
"""


def test_help_and_argument_errors_import_nothing_heavy():
    names = [command.__name__.rpartition(".")[2].replace("_", "-") for command in COMMANDS]
    command = [sys.executable, "-c", LIST_HEAVY_IMPORTS, *names]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert all(f"usage: priorcast {name}" in printed for name in names)
    assert printed.endswith("imported: []\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "COMMAND"),
        ("forecast x.csv", "--h/--horizon"),
        ("forecast x.csv --h 1.5", "not a whole number"),
        ("forecast x.csv --horizon 10001", "past the limit of 10,000"),
        ("forecast x.csv --h 1 --bounds 0 open", "neither a number nor 'none'"),
        ("forecast x.csv --h 1 --paths 2 --quantiles 0.5", "not allowed with"),
    ],
)
def test_an_argument_error_is_one_line(run_cli, arguments, message):
    run = run_cli(*arguments.split())
    assert run.status == 2
    assert message in run.error


@pytest.mark.parametrize(("fault", "status"), [(KeyboardInterrupt, 130), (MemoryError, 1)])
def test_an_interruption_is_one_line(run_cli, monkeypatch, fault, status):
    def stop(args):
        raise fault

    monkeypatch.setattr("priorcast.cli.forecast.run", stop)
    run = run_cli("forecast", "x.csv", "--h", 1)
    assert run.error
    assert run.status == status


def test_termination_during_a_write_leaves_no_file(run_cli, monkeypatch, tmp_path):
    def write_half(frame, path, **options):
        path.write_text("half")
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("pandas.DataFrame.to_csv", write_half)
    run = run_cli("forecast", "-", "--h", 1, "-o", "out.csv", stdin=b"t,y\n1,2\n2,3\n")
    assert "Interrupted" in run.error
    assert list(tmp_path.iterdir()) == []
