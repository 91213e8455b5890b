from click.testing import CliRunner

from milepost.cli.main import main
from milepost.records.run_folder import RunWriter
from support.paths import SAMPLES

SAMPLE = SAMPLES / "trials.csv"


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_errors_are_counted_and_the_next_command_comes_last(tmp_path):
    result = cli("import", SAMPLE, "--from", "csv", "--out", tmp_path / "my run")
    assert result.exit_code == 0
    assert "Imported 8 trials of 4 tasks by 1 agent. 1 trial ended in error" in result.stderr
    assert result.stderr.endswith(f"milepost score '{tmp_path}/my run'\n")
    assert sorted(path.name for path in (tmp_path / "my run").iterdir()) == ["records.jsonl", "run.json"]


def test_ignored_columns_are_named_and_no_folder_is_stored(tmp_path):
    (tmp_path / "t.csv").write_text("task_id,agent,outcome,repair,\x1b[31mred\nt,a,1,0,x")
    result = cli("import", tmp_path / "t.csv", "--from", "csv", "--out", tmp_path / "run")
    assert r"ignored columns: repair, \x1b[31mred." in result.stderr
    assert "Did you mean repairs? If so, add --map repairs=repair" in result.stderr
    assert tmp_path.name not in (tmp_path / "run/run.json").read_text()


def test_bad_input_in_the_last_file_leaves_no_run(tmp_path):
    (tmp_path / "bad.csv").write_text("task_id,agent,outcome\nt,a,maybe")
    result = cli("import", SAMPLE, tmp_path / "bad.csv", "--from", "csv", "--out", tmp_path / "run")
    assert (result.exit_code, (tmp_path / "run").exists()) == (2, False)


def test_a_write_that_fails_leaves_nothing_to_score(tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(RunWriter, "append", fill_the_disk)
    assert cli("import", SAMPLE, "--from", "csv", "--out", tmp_path).exit_code != 0
    assert list(tmp_path.iterdir()) == []


def test_a_folder_in_use_is_not_written_over(tmp_path):
    (tmp_path / "records.jsonl").write_text("mine")
    assert cli("import", SAMPLE, "--from", "csv", "--out", tmp_path).exit_code == 2
    assert (tmp_path / "records.jsonl").read_text() == "mine"
