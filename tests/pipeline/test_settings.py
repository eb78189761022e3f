import subprocess
import sys
from pathlib import Path

import pytest

import raybulk
from raybulk.cli.output import say
from raybulk.job.job import make_job
from raybulk.job.reference import reference


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"famly": "f"}, "unknown setting 'famly' (did you mean 'family'?)"),
        ({"key": [{"feild": "a"}]}, "unknown setting 'key.0.feild' (did you mean 'field'?)"),
        ({"nulls": "delet"}, "not 'delet' (did you mean 'delete'?)"),
        ({"max_errors": "many"}, "max_errors: must be a count, or a percentage"),
        ({"map": "hooks.py"}, "map: must be module:function"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(raybulk.UsageError) as error:
        make_job(**settings)
    assert message in str(error.value)


def test_a_job_file_saved_on_windows_reads_the_same_and_flags_override_it(tmp_path):
    (tmp_path / "job.toml").write_bytes(b'\xef\xbb\xbfkey = "id"\r\nmax-errors = 3\r\nfamily = "f"')
    assert make_job(tmp_path / "job.toml", family="g") == make_job(key="id", max_errors=3, family="g")


def test_the_reference_page_is_current():
    assert (Path(__file__).parents[2] / "docs/settings.md").read_text() == reference(), "run `make docs`"


def test_text_from_the_data_cannot_steer_the_terminal(capsys):
    say("é\x1b[2J\nb\u202e")
    assert capsys.readouterr().out == "é\\x1b[2J\\nb\\u202e\n"


@pytest.mark.parametrize("arguments", [["--help"], ["load", "--help"], ["load", "x"], ["inspect", "nothing"]])
def test_quick_commands_import_no_ray(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "raybulk", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "raybulk.cli" in modules
    assert not modules & {"ray", "pyarrow", "pandas"}
