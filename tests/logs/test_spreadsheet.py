import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rejoinder.errors import InputError
from rejoinder.logs import read_exchanges
from rejoinder.spreadsheet import read_table, write_csv


def test_cells_stay_text(tmp_path):
    risky = ["=1+1", "+1", "-1", "@x", " =A1", "＝A1", "\tx", "007", "1/2", "1E5", "1234567890123456", "'=1"]
    safe = ["日本語", "a;=b", "it's", "'tis", "12", 'say "hi",\nplease']
    write_csv(tmp_path / "out.csv", ["cell"], [[cell] for cell in [*risky, *safe, -0.5, None]])
    assert (tmp_path / "out.csv").read_bytes().startswith(b'\xef\xbb\xbf"cell"\r\n')
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)][1:] == [
            *("'" + cell for cell in risky),
            *safe,
            "-0.5",
            "",
        ]


@given(st.lists(st.text("a1 '=-\",;\t\nあ").map(str.strip), max_size=5))
def test_what_is_written_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_csv(path, ["item", "text"], enumerate(texts))
    assert [row["text"] for _, row in read_table(path, ["item", "text"])] == texts


def test_failed_write_keeps_the_old_file(write):
    path = write("out.csv", "old")
    with pytest.raises(ZeroDivisionError):
        write_csv(path, ["n"], ([1 / n] for n in (1, 0)))
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("out.csv", "old")]
    with pytest.raises(InputError, match="Cannot write"):
        write_csv(path / "below.csv", ["n"], [])


def test_table_as_people_save_it(write, tmp_path):
    path = write(
        "back.csv", "Ratings\r\n\r\n ITEM ;Label;メモ\r\n1;○;よくできています\r\n;;\r\n".encode("cp932")
    )
    assert list(read_table(path, ["item", "label"])) == [
        (4, {"item": "1", "label": "○", "メモ": "よくできています"})
    ]
    with pytest.raises(InputError, match="no column 'rank'"):
        list(read_table(path, ["item", "label", "rank"]))
    book = openpyxl.Workbook()
    book.active.append(["Item", "Label"])
    book.active.append([1, "O"])
    book.save(tmp_path / "back.xlsx")
    assert list(read_table(tmp_path / "back.xlsx", ["item", "label"])) == [
        ("row 2", {"item": "1", "label": "O"})
    ]


def test_exchanges_may_lie_on_a_later_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["How to label"])
    sheet = book.create_sheet()
    sheet.append(["Context", "Reply"])
    sheet.append(["Hi", "Ho"])
    book.save(tmp_path / "labels.xlsx")
    assert [each.reply for each in read_exchanges(tmp_path / "labels.xlsx")] == ["Ho"]
