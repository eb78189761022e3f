"""Random input gives the model's cells, however it is cut into blocks and windows."""

import random
from operator import itemgetter

import pytest

from tests.mapping import model
from tests.mapping.in_process import run

SEEDS = range(12)


def cuts(seed):
    rng = random.Random(seed)
    return {"block_rows": rng.choice([1, 7, 50]), "windows": rng.choice([2, 9, 200])}


@pytest.mark.parametrize("form", model.FORMS)
@pytest.mark.parametrize("nulls", ["skip", "empty", "delete"])
def test_first_and_last_mean_input_order(form, nulls):
    for seed in SEEDS:
        rows, job = model.random_rows(seed, form, 120), model.job_for(form, nulls=nulls)
        last = run(model.as_table(rows), duplicates="last", **job, **cuts(seed))
        first = run(model.as_table(rows[::-1]), duplicates="first", **job)
        assert model.unmasked(last.cells) == model.visible(rows, nulls), seed
        assert nulls == "delete" or first.cells == last.cells == sorted(
            model.visible(rows, nulls), key=itemgetter(1)
        ), seed
        assert sum(last.counts[f"rows_{fate}"] for fate in ("written", "superseded", "without_cells")) == 120


@pytest.mark.parametrize("form", ["wide", "map", "long"])
@pytest.mark.parametrize("nulls", ["skip", "delete"])
def test_a_log_of_changes_ends_as_if_replayed(form, nulls):
    for seed in SEEDS:
        rows = model.random_rows(seed, form, 120, model.operations(form))
        job = model.job_for(form, nulls=nulls, operation="field:operation", duplicates="last")
        outcome = run(model.as_table(rows), **job, **cuts(seed))
        assert model.unmasked(outcome.cells) == model.visible(rows, nulls), seed
        assert outcome.cells == run(model.as_table(rows), **job).cells, seed


@pytest.mark.parametrize("form", ["wide", "map", "long"])
def test_with_a_field_to_order_by_the_order_of_files_changes_nothing(form):
    for seed in SEEDS:
        rows = model.random_rows(seed, form, 120, model.operations(form))
        ranked = [{**row, "n": b"%03d" % index} for index, row in enumerate(rows)]
        random.Random(seed).shuffle(ranked)
        job = model.job_for(form, operation="field:operation", duplicates="greatest:n")
        outcome = run(model.as_table(ranked[:50]), model.as_table(ranked[50:]), **job, **cuts(seed))
        assert model.unmasked(outcome.cells) == model.visible(rows), seed
