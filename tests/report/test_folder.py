from pathlib import Path

import pytest

from relicglass.errors import OutputError
from relicglass.report.folder import check_folder, write_folder


def filler(text, figure="first", error=None):
    def fill(folder):
        for name in ("report.html", "tables.xlsx", f"figures/{figure}.svg"):
            (folder / name).write_text(text)
        if error:
            raise error

    return fill


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_text() for path in folder.rglob("*")
    }


def test_a_new_report_replaces_the_old_one_and_nothing_else(tmp_path):
    write_folder(tmp_path, filler("old"))
    (tmp_path / "survey.csv").write_text("mine")
    (tmp_path / "figures" / "map.svg").write_text("mine")
    write_folder(tmp_path, filler("new", "second"))
    found = contents(tmp_path)
    assert found.pop("report.html").startswith("new")
    assert found == {
        "tables.xlsx": "new",
        "figures": False,
        "figures/second.svg": "new",
        "survey.csv": "mine",
        "figures/map.svg": "mine",
    }


@pytest.mark.parametrize("name", ["report.html", "tables.xlsx", "figures/first.svg"])
@pytest.mark.parametrize("edited", [False, True])
def test_a_file_that_the_user_made_or_edited_is_never_replaced(tmp_path, name, edited):
    (tmp_path / "figures").mkdir()
    if edited:
        write_folder(tmp_path, filler("old"))
    with (tmp_path / name).open("a") as file:
        file.write("mine")
    before = contents(tmp_path)
    with pytest.raises(OutputError, match=f"{Path(name).name} would be replaced"):
        write_folder(tmp_path, filler("new"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("earlier", [False, True])
def test_a_failure_while_writing_leaves_things_as_they_were(tmp_path, error, earlier):
    if earlier:
        write_folder(tmp_path / "study", filler("old"))
    before = contents(tmp_path)
    with pytest.raises((KeyboardInterrupt, OutputError)):
        write_folder(tmp_path / "study", filler("new", error=error))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", range(6))
def test_a_file_that_cannot_be_moved_brings_the_earlier_report_back(tmp_path, monkeypatch, failing):
    write_folder(tmp_path, filler("old"))
    before, calls, rename = contents(tmp_path), iter(range(100)), Path.rename

    def locked(source, target):
        if next(calls) == failing:
            raise PermissionError(13, "It is open in another program")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(OutputError, match="open in another program"):
        write_folder(tmp_path, filler("new"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("target", ["survey.csv", "survey.csv/study"])
def test_a_file_is_no_folder(tmp_path, target):
    (tmp_path / "survey.csv").write_text("mine")
    with pytest.raises(OutputError, match="is a file, not a folder"):
        check_folder(tmp_path / target)
