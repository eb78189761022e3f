"""The benchmarks measure what they say, and count no time whose cells are wrong."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import raybulk
from benchmarks import chart, report
from benchmarks.inputs import generate
from benchmarks.meter import Usage, metered
from benchmarks.results import Case, Result, load_contests
from benchmarks.workloads import WORKLOADS
from raybulk.hbase import hfile

ROOT = Path(__file__).parents[2]
QUICK = ("reference", "parquet", "wide", "long-form")


def benchmark(sandbox, folder, *arguments):
    places = ["--sandbox", sandbox.folder, "--work", folder, "--results", folder / "results"]
    command = [sys.executable, "-m", "benchmarks", "run", *arguments, "--repeats", "1", *places]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def result(contender, seconds, digest="01"):
    case, is_peer = Case("reference", 10, 1, "a machine"), not contender.startswith("raybulk")
    trials = [{"wall_s": each} for each in seconds]
    return Result(case, "Files built", contender, is_peer, "as <is>", "2027-01-01", 1000, 50, digest, trials)


def test_a_seed_fixes_the_input(tmp_path):
    workload = replace(WORKLOADS["reference"], rows=10_003)
    first, again, other = (
        b"".join(file.read_bytes() for file in generate(workload, seed, tmp_path / folder).files)
        for folder, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first == again != other
    assert len({line[:16] for line in first.splitlines()}) == 10_003
    assert 93 < len(first) / 10_003 < 99


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in WORKLOADS]
)
def test_raybulk_makes_every_cell_of_a_workload(name, tmp_path, ray_session):
    workload = replace(WORKLOADS[name], rows=50 if name == "blobs" else 500)
    made = generate(workload, 1, tmp_path)
    settings = {**workload.file_settings(), **workload.cell_settings(), **workload.layout_settings()}
    raybulk.build(made.folder, tmp_path / "out", **settings)
    files = [str(file) for family in workload.families for file in (tmp_path / "out" / family).iterdir()]
    assert sum(hfile.check(file).cells for file in files) == made.cells
    assert {hfile.metadata(file).options["compression"] for file in files} == {workload.compression}


def test_the_meter_sees_a_childs_cpu_memory_and_spill(tmp_path):
    work = (
        "import sys, time; held = b'x' * 200_000_000; open(sys.argv[1], 'wb').write(held[:5000])\n"
        "while time.process_time() < 0.5: pass\n"
        "time.sleep(1.2)"
    )
    usage = Usage()
    with metered(usage, [], tmp_path):
        subprocess.run([sys.executable, "-c", work, tmp_path / "spill"], check=True)
    assert usage.wall_s >= 1.7
    assert usage.cpu_s >= 0.45
    assert usage.peak_pss_bytes > 200_000_000
    assert usage.spilled_bytes == 5000


def test_results_saved_apart_are_compared_by_their_medians(tmp_path):
    result("peer", [90, 60, 10]).save(tmp_path)
    result("raybulk-cold", [5, 6, 70]).save(tmp_path)
    contests = load_contests(tmp_path)
    assert "| raybulk-cold | 2027-01-01 | 3 | 6.00 | 10.00x |" in report.markdown(contests)
    assert "60.00 s" in "".join(ElementTree.fromstring(chart.svg(contests)).itertext())


def test_times_of_different_days_give_no_ratio(tmp_path):
    result("peer", [60]).save(tmp_path)
    replace(result("raybulk-cold", [6]), date="2027-01-02").save(tmp_path)
    assert "| raybulk-cold | 2027-01-02 | 1 | 6.00 |  |" in report.markdown(load_contests(tmp_path))


def test_different_cells_give_no_ratio(tmp_path):
    result("peer", [60]).save(tmp_path)
    result("raybulk-cold", [6], digest="02").save(tmp_path)
    contests = load_contests(tmp_path)
    assert "no time counts" in report.markdown(contests)
    assert "10.00x" not in report.markdown(contests)
    assert "raybulk" not in chart.svg(contests)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("workload", "contenders"),
    [
        (
            "reference",
            "importtsv-*,spark,floor,storefilewriter,raybulk-encoder,raybulk-cold,raybulk-load-cold",
        ),
        ("reference", "raybulk-warm,raybulk-dataset,raybulk-dataframe,raybulk-from-nothing,raybulk-job"),
        ("reference", "raybulk-load-warm,raybulk-load-from-nothing,raybulk-load-job"),
        ("wide", "importtsv-tuned,spark,raybulk-dataframe"),
        ("parquet,long-form,one-region", "spark,raybulk-cold"),
    ],
)
def test_contenders_make_the_same_cells(workload, contenders, sandbox, tmp_path):
    printed = benchmark(sandbox, tmp_path, workload, "--contenders", contenders, "--rows", "2000")
    assert printed.count("All made the same") == printed.count("###") > 0
    for saved in (tmp_path / "results").glob("*/*.json"):
        assert len(json.loads(saved.read_text())["trials"]) == 1
