"""Time each command and each search of the page at three sizes, and print a Markdown table.

usage: python -m timings PATH_TO_SOLV [FEATURE...]

Inputs are seeded samples of the catalogue. Each command runs once, from start to exit.
"""

import csv
import functools
import math
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

CATALOGUE = Path(__file__).resolve().parents[1] / "solv-data" / "data"
Query = list[tuple[str, str]]


@functools.cache
def measured(property_id: str) -> list[tuple[str, float]]:
    """The SMILES and value of each compound that has one, in a seeded order."""
    compounds, measurements = (
        csv.DictReader((CATALOGUE / name).read_text(encoding="utf-8").splitlines())
        for name in ("compounds.csv", "measurements.csv")
    )
    smiles = {row["inchikey"]: row["smiles"] for row in compounds}
    chosen = (row for row in measurements if row["property"] == property_id)
    rows = [(smiles[row["inchikey"]], float(row["value"])) for row in chosen]
    return random.Random(0).sample(rows, len(rows))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    with open("input.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([headings, *rows])
    return ["--input", "input.csv"]


def molecules(count: int) -> list[str]:
    return table(["smiles", "y"], measured("boiling_point_k")[:count])


def runs(count: int) -> list[str]:
    """Made-up yields, at ten times in each solvent."""
    solvents = measured("hansen_p")[: count // 10]
    rows = (
        (f"smiles:{smiles}", hours, 1 - math.exp(-hours * (1 + polarity) / 50))
        for smiles, polarity in solvents
        for hours in range(1, 11)
    )
    columns = ["--conditions", "hours", "--yields", "product"]
    return table(["solvent", "hours", "product"], rows) + columns


def references(count: int) -> Query:
    return [("reference", f"smiles:{smiles}") for smiles, _ in measured("hansen_p")[:count]]


def solubilities(count: int) -> Query:
    rows = measured("hansen_p")[:count]
    return [("good" if 4 < value < 11 else "bad", f"smiles:{smiles}") for smiles, value in rows]


def options(query: Query) -> list[str]:
    return [value if name == "reference" else f"--{name}={value}" for name, value in query]


SEARCHES: dict[str, tuple[Callable[[int], Query], Sequence[int]]] = {
    "substitute": (references, (1, 3, 30)),
    "blend": (references, (1, 3, 30)),
    "sphere": (solubilities, (5, 30, 300)),
}
COMMANDS: dict[str, tuple[Callable[[int], list[str]], Sequence[int]]] = {
    "screen": (molecules, (1, 500, 5000)),
    "predict --no-measured": (molecules, (1, 500, 5000)),
    "embed": (molecules, (1, 500, 5000)),
    "impute": (molecules, (1, 500, 5000)),
    "train --target y --output model": (molecules, (30, 500, 5000)),
    "suggest --model model": (molecules, (1, 400, 4000)),
    "yields": (runs, (30, 100, 1000)),
}


def run(arguments: Sequence[str]) -> str:
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen([*arguments, "--format=json"], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    note = f", exit status {os.waitstatus_to_exitcode(status)}" if status else ""
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss // 1024} MB{note}"


def request(address: str, search: str, query: Query) -> str:
    start = time.perf_counter()
    with build_opener(ProxyHandler({})).open(f"{address}api/{search}?{urlencode(query)}") as reply:
        reply.read()
    return f"{time.perf_counter() - start:.2f} s"


def show(feature: str, sizes: Sequence[int], cells: Iterable[str]) -> None:
    print(f"| `{feature}` | {' / '.join(map(str, sizes))} | {' | '.join(cells)} |", flush=True)


def time_all(solv: Sequence[str], wanted: Sequence[str]) -> None:
    print("| Feature | Sizes | Smallest | Usual | Ten times that |\n|---|---|---|---|---|")
    with subprocess.Popen([*solv, "serve", "--port=0"], stderr=subprocess.PIPE, text=True) as page:
        try:
            address = next(line for line in page.stderr or () if "http://" in line).split()[-1]
            for name, (query, sizes) in SEARCHES.items():
                if not wanted or name in wanted:
                    show(name, sizes, (run([*solv, name, *options(query(n))]) for n in sizes))
                    show(f"/api/{name}", sizes, (request(address, name, query(n)) for n in sizes))
        finally:
            page.terminate()
    for command, (inputs, sizes) in COMMANDS.items():
        name, *rest = command.split()
        if not wanted or name in wanted:
            show(name, sizes, (run([*solv, name, *rest, *inputs(n)]) for n in sizes))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    solv = [str(Path(sys.argv[1]).resolve()), "--bundled-only"]
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        time_all(solv, sys.argv[2:])


if __name__ == "__main__":
    main()
