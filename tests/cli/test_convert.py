import polars as pl
import pytest
from polars.testing import assert_frame_equal

import relicglass as rg
from tests.tables import CLEAN, save

DIRTY = (
    "id;Units;SiO2;FeO;Pb;Na2O;F\n007;ppm;900000;50000;<LOD;n.a.;1\nb;%;90,5;;1;2;2\nc;%;#DIV/0!;1;1;1;3\n"
)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_the_tidy_table_reads_back_the_same(suffix, cli, tmp_path):
    source = save(tmp_path, DIRTY)
    assert "1 unreadable" in cli("convert", source, "--keep", "F", "-o", f"tidy.{suffix}").stderr
    tidy = rg.read(tmp_path / f"tidy.{suffix}")
    assert_frame_equal(tidy.oxides, rg.read(source, keep="F").oxides)
    assert tidy.oxides.row(0) == pytest.approx((90, None, 5.557, 0), abs=1e-3)
    assert tidy.other["id"][0] == "007"
    assert tidy.other["reading_problem"][2] == "SiO2: '#DIV/0!' is not a number"


def test_pipes_and_converting_twice(cli):
    once = cli("convert", "-", "--rename", "Na2O=K2O", input=DIRTY).stdout
    assert pl.read_csv(once.encode())["K2O"].to_list() == [None, 2, None]
    assert cli("convert", "-", input=once).stdout == once


def test_an_open_question_writes_nothing(cli, tmp_path):
    source = save(tmp_path, "Al,Ca,Na\n2.5,7,17\n")
    assert "--basis" in cli("convert", source, "-o", "tidy.csv", fails=True).stderr
    assert not (tmp_path / "tidy.csv").exists()


def test_the_input_is_not_overwritten(cli, tmp_path):
    source = save(tmp_path, CLEAN)
    cli("convert", source, "-o", source, fails=True)
    assert source.read_text() == CLEAN
