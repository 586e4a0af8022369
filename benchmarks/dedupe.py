"""`mapgym dedupe` on 10,000 and 100,000 generated people: time, memory and pairwise F1, beside Splink's.

    python benchmarks/dedupe.py [PYTHON]

PYTHON is an interpreter that has Splink, by default this one. The rows come from Faker, and not from the generator that
the shipped weights saw. Splink is told what each column is, as in its tutorial, and trains without labels.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

SIZES = (10_000, 100_000)
COLUMNS = ("first_name", "surname", "dob", "city", "email")


def people(size: int) -> list[tuple[int, dict[str, str]]]:
    """A third of the people occur again, up to four times. A fifth live with the one before, and share a surname."""
    from faker import Faker

    fake, rng, rows = Faker("en_US"), random.Random(0), []
    fake.seed_instance(0)
    cities, person = [fake.city() for _ in range(size // 50)], {}

    def mistyped(text: str) -> str:
        k = rng.randrange(len(text) - 1)
        letter = rng.choice("0123456789" if text[0].isdigit() else "abcdefghijklmnopqrstuvwxyz")
        if text[0].isdigit() and not text[k].isdigit():
            return text
        edits = (
            [letter + text[k + 1]] if text[0].isdigit() else [letter + text[k + 1], text[k + 1], text[k + 1] + text[k]]
        )
        return text[:k] + rng.choice(edits) + text[k + 2 :]

    while len(rows) < size:
        home = person if person and rng.random() < 0.2 else {"surname": fake.last_name(), "city": rng.choice(cities)}
        person = {"first_name": fake.first_name(), "surname": home["surname"], "city": home["city"]}
        person["dob"] = f"{rng.randint(1940, 2005)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        local = rng.choice(["{first_name}.{surname}", "{first_name[0]}{surname}", "{surname}"]).format(**person)
        person["email"] = f"{local}{rng.randint(1, 99)}@{fake.free_email_domain()}".lower()
        number = len(rows)
        rows.append((number, person))
        for _ in range(rng.choice([1, 1, 2, 4]) if rng.random() < 1 / 3 else 0):
            copy = person | ({"city": rng.choice(cities)} if rng.random() < 0.1 else {})
            luck = {name: rng.random() for name in COLUMNS}
            rows.append(
                (number, {n: "" if luck[n] < 0.1 else mistyped(v) if luck[n] < 0.3 else v for n, v in copy.items()})
            )
    rng.shuffle(rows)
    return rows[:size]


def splink(source: str, target: str) -> None:
    import pandas as pd
    import splink.comparison_library as library
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    rules = [block_on("first_name", "surname"), block_on("dob"), block_on("email"), block_on("surname", "city")]
    comparisons = [library.NameComparison("first_name"), library.NameComparison("surname")]
    comparisons += [library.DateOfBirthComparison("dob", input_is_string=True), library.EmailComparison("email")]
    comparisons += [library.ExactMatch("city").configure(term_frequency_adjustments=True)]
    settings = SettingsCreator(
        "dedupe_only",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[*rules, block_on("first_name", "city")],
        unique_id_column_name="id",
    )
    table, database = pd.read_csv(source, dtype=dict.fromkeys(COLUMNS, object)), DuckDBAPI()
    linker = (
        Linker(database.register(table), settings)
        if hasattr(database, "register")
        else Linker(table, settings, database)
    )
    sure = [block_on("first_name", "surname", "dob"), block_on("email", "dob"), block_on("email", "first_name")]
    linker.training.estimate_probability_two_random_records_match(sure, recall=0.8)
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6)
    for rule in (block_on("first_name", "surname"), block_on("dob")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    pairs = linker.inference.predict(threshold_match_probability=0.2)
    for threshold in (0.5, 0.95):
        found = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, threshold).as_pandas_dataframe()
        found.sort_values("id").to_csv(f"{target}{threshold}", index=False)


def timed(command: list[str]) -> tuple[float, float] | None:
    """Seconds and peak gigabytes, or None if it failed."""
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    return (
        None
        if status
        else (time.perf_counter() - started, usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20))
    )


def pairwise_f1(truth: Sequence, answer: Sequence) -> float:
    from sklearn.metrics.cluster import pair_confusion_matrix

    (_, wrong), (missed, right) = pair_confusion_matrix(truth, answer)
    return 2 * right / (2 * right + wrong + missed)


def main() -> None:
    print(f"{'system':<16}{'rows':>8}{'seconds':>9}{'x smallest':>11}{'GB':>6}{'F1':>7}")
    first: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        source, target = str(Path(folder, "people.csv")), str(Path(folder, "out.csv"))
        own = [sys.executable, "-m", "mapgym", "dedupe", source, "-o", target]
        for size in SIZES:
            truth, rows = zip(*people(size), strict=True)
            with open(source, "w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(
                    [("id", *COLUMNS), *((k, *map(row.get, COLUMNS)) for k, row in enumerate(rows))]
                )
            if not first:
                timed(own)  # compiles the kernels
            other = [sys.argv[1] if sys.argv[1:] else sys.executable, __file__, "--splink", source, target]
            for name, command, suffixes in (("mapgym", own, [""]), ("Splink at ", other, ["0.5", "0.95"])):
                if (cost := timed(command)) is None:
                    print(f"{name.split()[0]} failed, or is not installed")
                for suffix in suffixes if cost else ():
                    with open(target + suffix, newline="", encoding="utf-8") as file:
                        f1 = pairwise_f1(truth, [row["cluster_id"] for row in csv.DictReader(file)])
                    ratio = cost[0] / first.setdefault(name, cost[0])
                    print(
                        f"{name + suffix:<16}{size:>8,}{cost[0]:>9.1f}{ratio:>11.1f}{cost[1]:>6.2f}{f1:>7.3f}",
                        flush=True,
                    )


if __name__ == "__main__":
    splink(*sys.argv[2:]) if sys.argv[1:2] == ["--splink"] else main()
