"""A full refresh, and the way back."""

import shlex
import signal

import pytest

import raybulk
from raybulk.errors import InputError, PartialLoadError
from tests.commit.tables import as_returned, make_table, moments, puts, returned, run_command, write_files


@pytest.fixture
def old_cells(cluster, commit, tmp_path):
    make_table(cluster, [b"005"])
    cells = write_files(tmp_path / "old", {"a/x": puts(range(10))})
    commit(tmp_path / "old")
    yield cells
    for snapshot in snapshots(cluster):
        cluster.admin.delete_snapshot(snapshot)


def snapshots(cluster):
    return [name for name in cluster.admin.list_snapshots() if name.startswith(cluster.url.table.qualifier)]


def tables(cluster):
    return [name for name in cluster.list_tables() if name.qualifier.startswith(cluster.url.table.qualifier)]


def test_a_refresh_drops_the_rows_that_left_and_its_rollback_brings_them_back(
    cluster, thrift, old_cells, tmp_path, ray_session
):
    table = cluster.url.table
    (source := tmp_path / "rows.csv").write_text(
        "id,q\n" + "".join(f"{row:03},new\n" for row in range(4, 12))
    )

    report = raybulk.load(
        source, str(cluster.url), key="id", family="a", timestamp=500, replace=True, run_dir=tmp_path / "run"
    )

    assert returned(thrift, table) == [(b"%03d" % row, b"a:q", 500, b"new") for row in range(4, 12)]
    assert [region.start_key for region in cluster.regions(table)] == [b"", b"005"]
    assert cluster.describe(table).families["b"].versions == 5
    assert (tables(cluster), snapshots(cluster)) == ([table], [report["snapshot"]])

    assert run_command(*shlex.split(report["rollback"])[1:]).returncode == 0
    assert returned(thrift, table) == as_returned(old_cells)


def test_a_table_that_would_shrink_too_far_is_left_alone(cluster, thrift, commit, old_cells, tmp_path):
    write_files(tmp_path / "new", {"a/x": puts(range(8))})

    with pytest.raises(InputError, match="from 10 rows to 8, by more than 10%"):
        commit(tmp_path / "new", replace=True, max_shrink="10%")

    raybulk.abort(tmp_path / "run-1")
    assert returned(thrift, cluster.url.table) == as_returned(old_cells)
    assert (tables(cluster), snapshots(cluster)) == ([cluster.url.table], [])


@pytest.mark.slow
@pytest.mark.parametrize("finish", [raybulk.resume, raybulk.abort])
def test_killed_at_each_step_of_the_swap(cluster, thrift, commit, old_cells, tmp_path, finish):
    table, cells = cluster.url.table, old_cells
    steps = [step for step in moments(commit(tmp_path / "old", replace=True).run_dir) if "swap" in step]
    assert len(steps) == 8

    for number, moment in enumerate(steps):
        new = write_files(folder := tmp_path / f"new-{number}", {"a/x": puts(range(number + 1, number + 11))})
        run = tmp_path / f"killed-{number}"
        done = run_command(
            "commit", folder, "--to", cluster.url, "--replace", "--run-dir", run, die_at=moment
        )
        assert done.returncode == -signal.SIGKILL
        finish(run)
        if finish is raybulk.resume or moment.endswith(("cloned", "done")):
            cells = new
        assert returned(thrift, table) == as_returned(cells), moment
        assert tables(cluster) == [table]


@pytest.mark.slow
def test_a_table_that_someone_makes_during_the_swap_is_not_taken_for_the_new_one(
    cluster, thrift, old_cells, tmp_path
):
    new, run = write_files(tmp_path / "new", {"a/x": puts(range(5, 15))}), tmp_path / "run"
    arguments = ("commit", tmp_path / "new", "--to", cluster.url, "--replace", "--run-dir", run)
    run_command(*arguments, die_at="after:000006-swap-dropped")
    make_table(cluster)

    with pytest.raises(PartialLoadError, match="someone else made"):
        raybulk.resume(run)

    cluster.admin.delete_table(cluster.url.table)
    raybulk.resume(run)
    assert returned(thrift, cluster.url.table) == as_returned(new)
