import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftbed.analysis.table import load_table

CLEAN = "content,config,mean_ms,std_ms\nhtml,Größe,5.5,0.25\nhtml,b,1234.5,10\njpg,Größe,7,1\njpg,b,3.125,0\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SPELLINGS = {
    "windows": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "decomposed once": CLEAN.replace("jpg,Größe", "jpg,Gro\u0308ße").encode(),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "code page": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": SEMICOLONS.replace("1234,5", "1.234,5").encode(),
    "separator hint": f"sep=;\n{SEMICOLONS}".encode(),
    "grouped": CLEAN.replace("1234.5", '"1,234.5"').encode(),
    "title and gaps": ("My table, May\n\n" + CLEAN.replace("\n", "\n,,,\n\n")).encode(),
    "typed": CLEAN.replace(",", " , ").replace("5.5", "5.5 ms").replace("jpg , b", "JPG , B").encode(),
    "aligned": CLEAN.replace(",", "    ").encode(),
    "titles": CLEAN.replace(
        "content,config,mean_ms,std_ms", "Content Type,Configuration,Mean (ms),Standard deviation"
    ).encode(),
    "seconds": "config,std,content,mean_s\nGröße,.00025,html,.0055\nb,.01,html,1.2345\n"
    "Größe,1e-3,jpg,0.007\nb,0,jpg,0.003125".encode(),
}


def load(tmp_path, data):
    (tmp_path / "mine.csv").write_bytes(data)
    return load_table(tmp_path / "mine.csv")


def assert_is_the_clean_table(table):
    assert (table.contents, table.configs, table.windows) == (("html", "jpg"), ("Größe", "b"), None)
    np.testing.assert_allclose(table.mean_ms, [[5.5, 1234.5], [7, 3.125]])
    np.testing.assert_allclose(table.std_ms, [[0.25, 10], [1, 0]])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, spelling):
    assert_is_the_clean_table(load(tmp_path, SPELLINGS[spelling]))


def test_a_workbook(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN, encoding="utf-8")
    pd.read_csv(tmp_path / "clean.csv").to_excel(tmp_path / "book.xlsx", index=False, startrow=2, startcol=1)
    assert_is_the_clean_table(load_table(tmp_path / "book.xlsx"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("jpg,b,3.125,0\n", ""), "the cell jpg / b is missing"),
        (CLEAN + "HTML,b,2,1\n", "line 6: the cell HTML / b is already on line 3"),
        (CLEAN.replace("5.5", "fast"), "line 2: 'fast' is not a number"),
        (CLEAN.replace("5.5", "nan"), "line 2: 'nan' is not a number"),
        (CLEAN.replace("5.5", "-5"), "line 2: '-5' is not a latency"),
        (CLEAN.replace("5.5", "5,5"), "line 2: there are more cells than the header"),
        (CLEAN.replace("5.5", ""), "line 2: no mean"),
        ("content;config;mean;std\nhtml;a;1,234;1\n", "line 2: '1,234' could have a decimal mark or"),
        ("content,config,mean\nhtml,a,1\n", "needs one std column"),
        ("content,config,mean,std\n", "no rows"),
        ("", "no header row"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, text.encode())


@given(at=st.integers(0, len(CLEAN)), cut=st.integers(0, 5), junk=st.binary(max_size=6))
def test_any_damage_gives_a_table_or_a_clear_error(tmp_path_factory, at, cut, junk):
    folder = tmp_path_factory.getbasetemp()
    try:
        table = load(folder, CLEAN.encode()[:at] + junk + CLEAN.encode()[at + cut :])
    except ValueError as error:
        assert "mine.csv" in str(error)
    else:
        assert np.isfinite([table.mean_ms, table.std_ms]).all()


@given(member=st.integers(0, 20), at=st.integers(0, 600), junk=st.binary(min_size=1, max_size=6))
def test_a_damaged_workbook_gives_a_table_or_a_clear_error(tmp_path_factory, member, at, junk):
    whole, path = io.BytesIO(), tmp_path_factory.getbasetemp() / "mine.xlsx"
    pd.read_csv(io.StringIO(CLEAN)).to_excel(whole, index=False)
    with zipfile.ZipFile(whole) as intact, zipfile.ZipFile(path, "w") as damaged:
        names = intact.namelist()
        for name in names:
            data = intact.read(name)
            damaged.writestr(
                name, data[:at] + junk + data[at:] if name == names[member % len(names)] else data
            )
    try:
        assert np.isfinite(load_table(path).mean_ms).all()
    except ValueError as error:
        assert "mine.xlsx" in str(error) and "\n" not in str(error)
