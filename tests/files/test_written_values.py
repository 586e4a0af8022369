"""The tables that `dedupe` writes keep their values: formulas' results, leading zeros, and any script."""

import datetime
import io
import re
import zipfile

import openpyxl
import pytest

import mapgym
from mapgym.errors import UsageError
from mapgym.formats.tables import read_table
from tests.files.test_dedupe_caution import INPUTS


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_results_and_leading_zeros_survive_a_workbook_and_then_a_csv():
    mapgym.dedupe(INPUTS / "formulas.xlsx", output="out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["D2"].value == "=10*1"
    mapgym.dedupe("out.xlsx", output="out.csv")
    table = read_table("out.csv")
    assert (table.values("zip"), table.values("amount")) == (["02134", "02834", "03534"], ["10", "20", "30"])


def test_every_type_of_result_survives_on_every_sheet(saved):
    stored = {
        "B2": ("str", "a &amp; b"),
        "B3": ("b", "1"),
        "B4": ("e", "#N/A"),
        "B5": ("n", "43832"),
        "B6": ("str", ""),
    }
    workbook, written, patched = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for sheet in (workbook.active, workbook.create_sheet("Other")):
        for row in (["name", "value"], *([name, "=X1"] for name in ("Ann", "Bo", "Cyd", "Dev", "Eli"))):
            sheet.append(row)
        sheet["B5"].number_format = "yyyy-mm-dd"
    workbook.save(written)

    def calculated(match):
        return '<c r="{}"{} t="{}"><f>X1</f><v>{}</v>'.format(*match.groups(), *stored[match[1]])

    with zipfile.ZipFile(written) as old, zipfile.ZipFile(patched, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, re.sub(r'<c r="(B\d)"([^>]*)><f>X1</f>(?:<v ?/>|<v></v>)', calculated, old.read(name).decode())
            )
    mapgym.dedupe(saved(patched.getvalue(), "in.xlsx"), output="out.xlsx", sheet="Other")
    for sheet in openpyxl.load_workbook("out.xlsx", data_only=True):
        assert [cell.value for cell in sheet["B"][1:]] == ["a & b", True, "#N/A", datetime.datetime(2020, 1, 2), None]
    assert read_table("out.xlsx", sheet="Other").uncalculated is None


def test_a_formula_that_was_never_calculated_is_not_written_blank():
    workbook = openpyxl.Workbook()
    for row in (["name", "amount"], ["Ann Lee", 4], ["Bo Kim", "=B2*2"]):
        workbook.active.append(row)
    workbook.save("in.xlsx")
    with pytest.raises(UsageError, match=r"formula in B3 of in\.xlsx has no stored result"):
        mapgym.dedupe("in.xlsx", output="out.csv")


@pytest.mark.parametrize(
    ("number", "number_format", "text"),
    [
        (21341, "00000", "21341"),
        (21340012, r"00000\-0000", "02134-0012"),
        (1134960770, '"0"#### ######', "01134 960770"),
        (1234, "00", "1234"),
        (7, "0", "7"),
        (7, "0.00", "7"),
        (7, '00 "kg"', "7"),
    ],
)
def test_zeros_that_only_a_format_shows_are_read(number, number_format, text):
    workbook = openpyxl.Workbook()
    workbook.active.append(["name", "code"])
    workbook.active.append(["Ann", number])
    workbook.active["B2"].number_format = number_format
    workbook.save("in.xlsx")
    assert read_table("in.xlsx").values("code") == [text]


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_central_european_letters_come_back(output):
    mapgym.dedupe(INPUTS / "windows-1250.csv", output=output)
    assert read_table(output).values("city") == ["Łódź", "Plzeň", "Kraków"]


@pytest.mark.parametrize("character", ["\uffff", "\ufffe"])
def test_a_name_that_a_workbook_cannot_hold_is_refused(run, saved, tmp_path, character):
    status, _, err = run("dedupe", saved(f"name\nAnn{character}\nBo\n", "in.csv"), "-o", "out.xlsx")
    assert (status, f"U+{ord(character):X}" in err, (tmp_path / "out.xlsx").exists()) == (2, True, False)
