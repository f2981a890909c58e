"""Runs survey.hcl on a large generated spreadsheet, edits it, and checks what reruns. For Linux and macOS."""

import argparse
import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

MEMORY_LIMIT_MB = 400
VOCABULARY = "the library is open late and staff were kind but my book was lost so I waited a week for another quiet room"


def answer(number: int) -> list[str]:
    """Row `number`: about 30 words, the same every time, and like no other row's."""
    rng = random.Random(number)
    sentences = [" ".join(rng.choices(VOCABULARY.split(), k=rng.randint(5, 15))).capitalize() + "." for _ in range(3)]
    return [f"{number:06}", rng.choice(["Harbour", "Hill Street", "Market"]), str(rng.randint(2, 10) / 2), " ".join(sentences) + f" Card {number}."]


def edited(numbers: Iterable[int]) -> Iterator[list[str]]:
    return (answer(n)[:3] + ["Edited."] if n == 7 else answer(n) for n in numbers)


class Survey:
    def __init__(self, flow: str, folder: Path) -> None:
        self.flow, self.folder = flow, folder
        shutil.copy(Path(__file__).with_name("survey.hcl"), folder)

    def save(self, rows: Iterable[list[str]], *more: str) -> None:
        with open(self.folder / "answers.csv", "w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["respondent", "branch", "rating", "answer", *more])
            writer.writerows([*row, *more] for row in rows)

    def run(self, change: str, items: int) -> None:
        """Runs the pipeline, in which `items` tasks of the per-item stage must run, and nothing at all if that is 0."""
        began = time.monotonic()
        with subprocess.Popen([self.flow, "run", self.folder / "survey.hcl", "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert process.stdout is not None
            report = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{change}: flow failed: {report.decode()}")
        ran = {stage["name"]: stage["ran"] for stage in json.loads(report)["stages"]}
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        seconds, cpu = time.monotonic() - began, usage.ru_utime + usage.ru_stime
        print(f"{change:18} {ran['segment.sentences']:7} items {seconds:6.2f} s {cpu:6.2f} CPU-s {megabytes:5.0f} MB", flush=True)
        if ran["segment.sentences"] != items or items == 0 and any(ran.values()):
            sys.exit(f"{change}: expected {items} items to run, and these did: {ran}")
        if megabytes > MEMORY_LIMIT_MB:
            sys.exit(f"{change}: over {MEMORY_LIMIT_MB} MB")

    def test_ids(self) -> set[int]:
        with open(self.folder / "out/test.csv", newline="") as file:
            return {int(row["id"]) for row in csv.DictReader(file)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flow", default="flow")
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    rows, added = options.rows, options.rows // 100
    with tempfile.TemporaryDirectory() as folder:
        survey = Survey(options.flow, Path(folder))
        survey.save(map(answer, range(rows)))
        survey.run("first run", rows)
        before = survey.test_ids()
        time.sleep(2)  # a file that was saved a moment ago is always read again
        survey.run("no change", 0)
        survey.save(map(answer, reversed(range(rows))))
        survey.run("rows sorted", 0)
        survey.save(map(answer, range(rows)), "checked")
        survey.run("a column added", 0)
        survey.save(edited(range(rows)))
        survey.run("one cell edited", 1)
        survey.save(edited(range(rows + added)))
        survey.run("1% more rows", added)
        if {n for n in survey.test_ids() if n < rows} != before:
            sys.exit("new rows moved earlier ones across the split")
        print(f"{len(before) / rows:.1%} of the rows are in the test set, and none of them moved")


if __name__ == "__main__":
    main()
