"""The emulator's counts, against what the kernels' source shows, and the commands that compare them."""

import csv
import shutil

import pytest

from ..repository import Repository

SIDE = 4096
CASE = f"dtype=f32 side={SIDE}"


@pytest.fixture
def library(root, emulator, tmp_path):
    shutil.copytree(root / "tests/sources/library", tmp_path / "library")
    return Repository(tmp_path / "library", tmp_path / "library")


@pytest.fixture
def count(library, kernelgate, tmp_path):
    def run(device="emu-gfx942", out="results"):
        words = ("cost", "transpose.cu", "suites.cpp", "--device", device, "--out", tmp_path / out, "--json")
        return next(
            one for one in kernelgate(*words, cwd=library.folder).json["counted"] if one["case"] == CASE
        )

    return run


@pytest.mark.parametrize(("device", "transaction_bytes"), [("emu-gfx942", 64), ("emu-sm_90", 32)])
def test_the_counts_are_those_of_the_whole_grid(request, library, count, device, transaction_bytes):
    if device == "emu-sm_90":
        request.getfixturevalue("nvcc")
    elements, found = SIDE * SIDE, count(device)
    assert found["blocks"] == (SIDE // 64) ** 2 > found["blocks_run"]
    assert found["needed_bytes"] == found["transactions"] * transaction_bytes == 2 * 4 * elements
    assert (found["bank_conflicts"], found["spill_bytes"], found["matrix"]) == (0, 0, 0)
    assert (found["shared_passes"], found["limit"]) == (2 * elements / 32, "memory")

    # All 32 lanes of a pass now read one bank.
    library.edit("transpose.cu", "[64][65]", "[64][64]")
    assert count(device)["bank_conflicts"] == 31 * elements / 32


def test_each_line_has_its_counts_in_a_file_with_no_time(library, count, kernelgate, root, tmp_path):
    count()
    (cases,), (lines,) = (
        list(tmp_path.glob(f"results/emu-gfx942/{kind}-*.csv")) for kind in ("cost", "lines")
    )
    with lines.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["case"] == CASE and float(row["needed_bytes"])]
    assert {row["where"]: float(row["needed_bytes"]) for row in rows} == {
        f"transpose.cu:{library.line_of('transpose.cu', text)}": 4 * SIDE * SIDE
        for text in ("= x[", "= value")
    }
    assert "time" not in cases.read_text().splitlines()[0]

    timings = next(root.glob("examples/results/sm_90/bench-*.csv"))
    (tmp_path / "joined.csv").write_bytes(b"".join(file.read_bytes() for file in (cases, timings, lines)))
    assert kernelgate("gate", timings, "joined.csv", "--json").json["counts"]["same"] == 120


def test_gate_and_history_name_the_line_that_got_dearer(library, count, kernelgate, tmp_path):
    library.commit()
    count(out="nights/first")
    library.edit("transpose.cu", "y[(left + i) * side + top + lane]", "y[(left + lane) * side + top + i]")
    library.commit()
    count(out="nights/second")
    sentence = f"transpose.cu:{library.line_of('transpose.cu', '= value')} is uncoalesced: it moves 16 times"
    for words in (
        ["gate", "nights/first", "nights/second"],
        ["gate", "nights", "--latest"],
        ["history", "nights"],
    ):
        assert sentence in " ".join(kernelgate(*words).stdout.split())
    (tmp_path / "kernelgate.toml").write_text('[gate]\ncost_archs = ["gfx9*"]\n')
    kernelgate("gate", "nights/first", "nights/second", code=1)
    kernelgate("gate", "nights", "--latest", code=1)
    assert (
        kernelgate("gate", "nights/second", "nights/first", "--json").json["costs"][0]["verdict"] == "cheaper"
    )
