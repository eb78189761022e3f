"""Output folders, bad rows, reports, repeated commands and dry runs. None of it needs a cluster."""

import json
import os
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import raybulk
from tests.pipeline.files import as_table, built, numbered_rows, write_tsv

pytestmark = pytest.mark.usefixtures("ray_session")
JOB = {"key": "id", "family": "f", "regions": 3}


def with_bad_rows(tmp_path):
    """Lines 12 and 52 are bad."""
    rows = numbered_rows(98)
    return write_tsv(
        tmp_path / "rows.tsv", [*rows[:10], ("", "x", "y"), *rows[10:49], ("short",), *rows[49:]]
    ), rows


def test_an_output_folder_in_use_is_left_alone(tmp_path):
    source = write_tsv(tmp_path / "rows.tsv", numbered_rows(3))
    with pytest.raises(raybulk.InputError, match=r"not empty: it holds rows\.tsv"):
        raybulk.build(source, tmp_path, **JOB)
    with pytest.raises(raybulk.UsageError, match=r"holds rows\.tsv and no run"):
        raybulk.build(source, tmp_path / "out", run_dir=tmp_path, **JOB)
    assert list(tmp_path.iterdir()) == [source]


def test_scratch_may_be_the_output_folder(tmp_path):
    rows, out = numbered_rows(50), tmp_path / "out"
    raybulk.build(write_tsv(tmp_path / "rows.tsv", rows), out, scratch=out, **JOB)
    assert built(out) == as_table(rows)


def test_the_first_bad_row_stops_the_run(cli, tmp_path):
    source, _ = with_bad_rows(tmp_path)

    done = cli(
        "build", source, "--output", tmp_path / "out", "--key", "id", "--family", "f", "--regions", 1, code=1
    )

    *_, advice, cause = done.stderr.splitlines()
    assert advice.startswith("To resume: raybulk resume ")
    assert f"{source}, line 12" in cause
    assert "'id'" in cause
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("budget", [2, "2%"])
def test_rejects_within_the_budget_can_be_fixed_and_loaded(tmp_path, budget):
    source, rows = with_bad_rows(tmp_path)

    report = raybulk.build(source, tmp_path / "out", max_errors=budget, **JOB)

    assert built(tmp_path / "out") == as_table(rows)
    assert (report.rows_read, report.rows_rejected, report.rows_written) == (100, 2, 98)
    for stage in report.stages:
        assert stage["rows_in"] == sum(
            stage[name] for name in ("rows_out", "rejected", "superseded", "without_cells")
        )
    [rejects] = map(Path, report.reject_files)
    assert rejects.read_text() == "id\ta\tb\n\tx\ty\nshort\n"
    rejects.write_text(rejects.read_text().replace("\n\t", "\nnew\t").replace("short", "short\t1\t2"))
    raybulk.build(rejects.parent, tmp_path / "fixed", **JOB)
    assert built(tmp_path / "fixed") == as_table([("new", "x", "y"), ("short", "1", "2")])


@pytest.mark.parametrize("budget", [1, "1.9%"])
def test_rejects_past_the_budget_stop_the_run(tmp_path, budget):
    with pytest.raises(raybulk.InputError, match=r"2 bad rows exceed max_errors .* line 12"):
        raybulk.build(with_bad_rows(tmp_path)[0], tmp_path / "out", max_errors=budget, **JOB)
    assert built(tmp_path / "out") == {}


def test_too_few_rows_stop_the_run(tmp_path):
    empty, few = write_tsv(tmp_path / "empty.tsv", []), write_tsv(tmp_path / "few.tsv", numbered_rows(3))
    with pytest.raises(raybulk.InputError, match="has no rows"):
        raybulk.build(empty, tmp_path / "out", **JOB)
    with pytest.raises(raybulk.InputError, match="only 3 good rows, and min_rows is 4"):
        raybulk.build(few, tmp_path / "out", min_rows=4, **JOB)
    assert raybulk.build(empty, tmp_path / "out", min_rows=0, **JOB).files == 0


@pytest.mark.parametrize("tuning", [{"workers": 1}, {"memory": "256KiB"}])
def test_last_means_input_order_however_the_work_is_cut(tmp_path, tuning):
    rows = [(f"k{number * 31 % 1000}", f"a{number}", "b") for number in range(12_000)]
    for part in range(3):
        write_tsv(tmp_path / f"in/{part}.tsv", rows[part * 4000 :][:4000])

    report = raybulk.build(tmp_path / "in", tmp_path / "out", duplicates="last", **JOB, **tuning)

    assert built(tmp_path / "out") == as_table(rows)
    assert (report.rows_written, report.rows_superseded) == (1000, 11_000)


def test_a_dataset_without_order_needs_a_field_for_last(tmp_path):
    import ray.data

    with pytest.raises(raybulk.UsageError, match="no order"):
        raybulk.build(ray.data.range(3), tmp_path / "out", duplicates="last", **JOB)


def test_repeating_a_finished_run_does_nothing_but_only_for_the_same_job(tmp_path):
    source = write_tsv(tmp_path / "rows.tsv", numbered_rows(5))
    job = {**JOB, "run_dir": tmp_path / "run"}
    first = raybulk.build(source, tmp_path / "out", **job)

    again = raybulk.build(source, tmp_path / "out", **job, workers=1)

    assert again.already_done
    assert again.to_dict() == {**first.to_dict(), "already_done": True}
    with pytest.raises(raybulk.UsageError, match=r"other settings \(family\)"):
        raybulk.build(source, tmp_path / "out", **{**job, "family": "g"})
    write_tsv(source, numbered_rows(6))
    with pytest.raises(raybulk.InputError, match=r"rows\.tsv has changed"):
        raybulk.build(source, tmp_path / "out", **job)


def test_another_frame_is_not_taken_for_a_finished_run(tmp_path):
    job = {**JOB, "run_dir": tmp_path / "run"}
    raybulk.build(pd.DataFrame({"id": ["k"], "a": ["1"]}), tmp_path / "out", **job)
    with pytest.raises(raybulk.InputError, match="has changed"):
        raybulk.build(pd.DataFrame({"id": ["k"], "a": ["2"]}), tmp_path / "out", **job)


def test_resume_reads_unchanged_input_again_with_the_same_timestamp(cli, tmp_path):
    rows, run = numbered_rows(50), tmp_path / "run"
    source = write_tsv(tmp_path / "rows.tsv", rows)
    (tmp_path / "file").touch()
    with pytest.raises(raybulk.StorageError, match="scratch folder"):
        raybulk.build(source, tmp_path / "out", run_dir=run, scratch=tmp_path / "file", **JOB)
    modified = source.stat().st_mtime_ns
    source.touch()
    with pytest.raises(raybulk.InputError, match="has changed"):
        raybulk.resume(run)
    os.utime(source, ns=(modified, modified))

    report = json.loads(cli("resume", run, "--scratch", tmp_path / "scratch", "--json").stdout)

    assert built(tmp_path / "out") == as_table(rows)
    assert report["timestamp_ms"] == json.loads((run / "plan.json").read_text())["started_ms"]
    assert not list((tmp_path / "scratch").iterdir())


def test_a_dry_run_foretells_the_build_and_writes_nothing(cli, tmp_path):
    pd.DataFrame({"id": ["b", "a", "z"], "n": [1, 2, 3]}).to_parquet(source := tmp_path / "rows.parquet")
    job = {"key": "id", "family": "f", "splits": "m"}

    preview = raybulk.build(source, tmp_path / "out", dry_run=True, run_dir=tmp_path / "run", **job)

    assert list(tmp_path.iterdir()) == [source]
    assert preview.encodings == {"f:n": "long"}
    assert preview["regions"] == [{"start": "", "rows": 2}, {"start": "m", "rows": 1}]
    assert [(cell["row"], cell["value"][-4:]) for cell in preview["preview"]][:2] == [
        ("a", r"\x02"),
        ("b", r"\x01"),
    ]
    flags = ("--output", tmp_path / "out", "--key", "id", "--family", "f", "--splits", "m")
    assert "Would write 3 rows and 3 cells in 2 files" in cli("build", source, *flags, "--dry-run").stdout
    (tmp_path / "job.toml").write_text(printed := cli("build", source, *flags, "--print-job").stdout)
    assert tomllib.loads(printed)["columns"] == {"f:n": {"field": "n", "as": "long"}}
    report = raybulk.build(config=tmp_path / "job.toml")
    assert preview["estimate"] == {
        "rows": 3,
        "cells": 3,
        "files": 2,
        "bytes": pytest.approx(report.bytes_written, 0.01),
    }


def test_ctrl_c_says_how_to_resume_and_abort_clears_up(cli, tmp_path):
    import ray

    write_tsv(tmp_path / "rows.tsv", numbered_rows(5))
    hook = f"import time\ndef wait(rows):\n    open({str(tmp_path / 'called')!r}, 'w')\n    time.sleep(600)\n"
    (tmp_path / "slow.py").write_text(hook)
    arguments = ["rows.tsv", "--output=out", "--key=id", "--family=f", "--regions=1", "--run-dir=run"]
    process = subprocess.Popen(
        [sys.executable, "-m", "raybulk", "build", *arguments, "--map=slow:wait", "--batch-format=rows"],
        cwd=tmp_path,
        env={**os.environ, "RAY_ADDRESS": ray.get_runtime_context().gcs_address},
        stderr=subprocess.PIPE,
        text=True,
    )
    while not (tmp_path / "called").exists() and process.poll() is None:
        time.sleep(0.05)

    process.send_signal(signal.SIGINT)

    log = process.communicate(timeout=100)[1]
    assert log.splitlines()[-2:] == [f"To resume: raybulk resume {tmp_path / 'run'}", "error: interrupted"]
    assert process.returncode == 1
    assert "The table is untouched" in cli("abort", tmp_path / "run").stdout
    assert not list((tmp_path / "out").iterdir())
    assert "was aborted" in cli("resume", tmp_path / "run", code=2).stderr


def test_files_read_as_a_dataset_keep_their_text(tmp_path):
    source = write_tsv(tmp_path / "rows.tsv", [("00501", "", "1.50")])

    dataset = raybulk.read_files(source)

    assert dataset.take_all() == [{"id": "00501", "a": "", "b": "1.50"}]
