"""No command loses a file, lets more people read its input, or drops part of what it was told."""

import os
import stat
from pathlib import Path

import pytest
from tables import write

import treecli

TABLE = "x,z,y / 1,5,a / 2,6,b"


def mode_of(name):
    return stat.S_IMODE(os.stat(name).st_mode)


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("name", ["notes.csv", "model.joblib", "model.previous.joblib"])
def test_a_model_never_replaces_a_file_that_is_no_model(cli, name):
    cli("fit -t y", write(TABLE))
    write("k,v / 1,2", name)
    assert name in cli("fit data.csv -t y" + " -o notes.csv" * (name == "notes.csv"), code=1).err
    with pytest.raises(treecli.TreecliError, match="not a treecli model"):
        treecli.fit("data.csv", "y").save(name)
    assert Path(name).read_text() == "k,v\n1,2\n"


@pytest.mark.parametrize("content", [b"", b"\x80\x04 treecli, cut short"])
def test_a_model_replaces_an_empty_file_or_a_damaged_model(cli, content):
    cli("fit -t y -o", write(content, "old.joblib"), write(TABLE))
    assert treecli.load("old.joblib").classes == ["a", "b"]


def test_with_no_name_given_the_last_model_is_kept(cli):
    cli("fit -t y", write(TABLE))
    first = Path("model.joblib").read_bytes()
    assert "model.previous.joblib" in cli("fit data.csv -t x").out
    cli("fit data.csv -t absent", code=1)
    cli("fit data.csv -t z -o model.joblib")
    assert Path("model.previous.joblib").read_bytes() == first


@pytest.mark.usefixtures("usual_umask")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_an_output_is_no_more_readable_than_its_inputs(cli, mode):
    os.chmod(write(TABLE), mode)
    cli("fit data.csv -t y")
    cli("fit data.csv -t y")
    cli("predict model.joblib -o out.csv", write(TABLE, "public.csv"))
    cli("export model.joblib -o out.sql")
    cli("effect model.joblib public.csv --column x -o out.svg")
    treecli.fit("data.csv", "y").save("saved.joblib")
    treecli.load("saved.joblib").effect("public.csv", "x", output="drawn.svg")
    assert {mode_of(name) for name in os.listdir() if name != "public.csv"} == {mode}


@pytest.mark.usefixtures("usual_umask")
def test_a_replaced_file_keeps_its_mode_as_far_as_the_inputs_allow(cli):
    cli("fit -t y", write(TABLE))
    os.chmod(write("old", "out.csv"), 0o660)
    cli("predict model.joblib data.csv -o out.csv")
    assert mode_of("out.csv") == 0o660
    os.chmod("data.csv", 0o600)
    cli("predict model.joblib data.csv -o out.csv")
    assert mode_of("out.csv") == 0o600


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file to any group")
@pytest.mark.usefixtures("usual_umask")
def test_what_one_group_may_read_does_not_open_to_another(cli):
    os.chmod(write(TABLE), 0o640)
    os.chown("data.csv", -1, os.getegid() + 1)
    cli("fit data.csv -t y")
    assert mode_of("model.joblib") == 0o600


@pytest.mark.parametrize(
    "command",
    [
        "fit data.csv -t x -t y",
        "fit data.csv -t x,y",
        "fit data.csv -t y --max-depth 1 --max-depth 2",
        "fit data.csv -t y --group x,z",
        "predict model.joblib data.csv --sep , --sep ;",
        "effect model.joblib data.csv --column x,z",
    ],
)
def test_two_values_for_one_option_are_a_usage_error(cli, command):
    cli("fit -t y --target y --cv 2 --cv 02", write(TABLE))
    assert "takes one" in cli(command, code=2).err


def test_export_keeps_columns_named_with_commas_or_repeats_alike(cli):
    cli("fit -t y", write('x,"p,q",y / 1,5,a / 2,6,b'))
    query = cli("export model.joblib --format sql --keep k,m --keep p,q").out
    assert query == cli("export model.joblib --format sql --keep k --keep m --keep p,q").out
    assert all(f't."{name}"' in query for name in ("k", "m", "p,q"))
