import datetime
import io

import openpyxl
import polars as pl
import pytest
import xlwt
from odf import opendocument, style, table, text

from rejoinder.errors import InputError
from rejoinder.logs import read_logs

PAIR = [["Hi, you", "Hello"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "speaker;text\nAnn;Hi, you\nBen;Hello\n",
        "sep=;\nspeaker;text\nAnn;Hi, you\nBen;Hello",
        "Speaker|TEXT\rAnn|Hi, you\rBen|Hello\r",
        'Chats, March,\n,,\n, Speaker Name , Message (English)\n,Ann, "Hi, you"\n,,\n,Ben,Hello\nTotal,,\n',
        'speaker,text\nAnn,"Hi, you"\nspeaker,text\nBen,Hello\n\x1a',
        'ｓｐｅａｋｅｒ\t本文\nAnn\t"Hi, you"\nBen\tHello\n',
        'id,from,text\n7,Ann,"Hi, you"\n7,Ben,Hello\n',
        'ticket,from,text\n7,Ann,"Hi, you"\n,Ben,Hello\n',
        'ticket,from,text\n7,Ann,"Hi, you"\n7.0,Ben,Hello\n',
        'ticket,turn,from,text\n7,10,Ben,Hello\n7,9,Ann,"Hi, you"\n',
        'ticket,from,text,internal note\n7,Ann,"Hi, you",Angry\n7,Ben,Hello,\n',
        'ticket,role,text,public\n7,customer,"Hi, you",\n7,agent,Secret,\n7,agent,Hello,x\n',
        'ticket,role,text,type\n7,customer,"Hi, you",\n7,agent,Secret,Private note\n7,agent,Hello,\n',
        'ticket,role,text\n7,user,"Hi, you"\n7,system,Hello\n',
        'ticket,speaker,text\n7,User,"Hi, you"\n7,System,Hello\n',
        'ticket,name,direction,text\n7,Ann,inbound,"Hi, you"\n7,Ann,outbound,Hello\n',
        'ticket,customer,agent,role,message\n7,Ann,Ben,customer,"Hi, you"\n7,Ann,Ben,agent,Hello\n',
        'ticket,from,text\n7,Ann,"<p>Hi,&nbsp;you</p>"\n7,Ben,<div>Hello<br></div>\n',
        'id,ticket,parent_id,role,body\n1,5,90,user,"Hi, you"\n2,5,90,agent,Hello\n',
        'Ticket ID,Ticket Description,Resolution\n1,"Hi, you",Hello\n',
        'Q,A,Author,Comment\n"Hi, you",Hello,Cy,checked\n',
        '質問,回答\n"Hi, you",Hello\n,Unasked\n',
        'user,message,response\nAnn,"Hi, you",Hello\n',
        'instruction,input,output\n"Hi, you",,Hello\n',
    ],
)
def test_layouts(content, read):
    assert read("table.csv", content) == PAIR


@pytest.mark.parametrize(
    ("heading", "shown", "hidden", "note"),
    [
        ("Is public comment?", "yes", "no", "Secret"),
        ("IsPublished", "TRUE", "FALSE", "Secret"),
        ("公開/非公開", "公開", "非公開", "秘密"),
        ("社内メモフラグ", "", "1", "秘密"),
        ("Message type", "Comment", "Note", "Secret"),
        ("Via", "Email", "Internal note", "Secret"),
        ("Via", "Email", "Email", "[Internal] Secret"),
        ("Via", "Email", "Email", "【社内メモ】秘密"),
    ],
)
def test_internal_notes_never_become_replies(heading, shown, hidden, note, read, report):
    rows = f"7,customer,{shown},Hi\n7,agent,{hidden},{note}\n7,agent,{shown},Ho\n"
    assert read("a.csv", f"ticket,role,{heading},text\n{rows}") == [["Hi", "Ho"]]
    assert report.skipped == {"internal notes": 1}


def test_unquoted_tsv(read):
    assert read("a.tsv", 'question\tanswer\n"Hi" means?\t"Hello\n') == [['"Hi" means?', '"Hello']]


def test_question_and_answer_rows_of_one_session_are_one_conversation(read):
    content = (
        "session_id,timestamp,user,bot\ns,2024-01-01 10:01,And you?,Fine.\ns,2024-01-01 10:00,Hi!,Hello.\n"
    )
    assert read("bot.csv", content) == [["Hi!", "Hello.", "And you?", "Fine."]]


def test_customers_are_not_run_together(read):
    content = "user_id,role,text\n1,user,a\n2,user,b\n1,bot,c\n2,bot,d\n"
    assert read("bot.csv", content) == [["a", "c"], ["b", "d"]]


def test_table_without_ids_is_split_at_silences(read):
    content = (
        "AuthorID,Author,Date,Content\n1,a,2024-01-01T10:00,x\n2,b,2024-01-01T11:00,y\n1,a,2024-01-02,z\n"
    )
    assert read("discord.csv", content) == [["x", "y"], ["z"]]
    assert read("discord.csv", content, silence=24) == [["x", "y", "z"]]


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            "from,body,message\nAnn,Hi,x\nBen,Ho,y\n",
            "'body' or 'message'.*--text-column",
            {"text_column": "body"},
        ),
        ("ticket,wer,text\n1,Ann,Hi\n1,Ben,Ho\n", "--speaker-column.*wer", {"speaker_column": "wer"}),
        (
            "Frage,Antwort\nHi,Ho\n",
            "--question-column",
            {"question_column": "frage", "answer_column": "Antwort"},
        ),
        ("role,text\ncustomer,Hi\nTier 2,Ho\n", "line 3.*'Tier 2'.*--agent", {"agents": ["tier 2"]}),
        (
            "Ref,from,text\n1,Ann,Hi\n1,Ben,Ho\n2,Ann,\n",
            "'Ref'.*--conversation-column",
            {"conversation_column": "Ref"},
        ),
        (
            "ticket,date,from,text\n1,01/02/2024,Ben,Ho\n1,02/01/2024,Ann,Hi\n",
            "line 2.*'01/02/2024'.*--date-order dmy or mdy",
            {"date_order": "dmy"},
        ),
        ("time,from,text\nsoon,Ann,Hi\nlater,Ben,Ho\n", "line 2.*'soon'.*--time-column", {"time_column": ""}),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(content, message, options, read):
    with pytest.raises(InputError, match=message):
        read("table.csv", content)
    assert read("table.csv", content, **options) == [["Hi", "Ho"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("from,text\nAnn,Hi, you\n", "line 2: 3 cells under a header of 2"),
        ('from,text\nAnn,Hi\nBen,"Hello\nAnn,Bye\n', "line 3: a quote is left open"),
        ("ticket,from,text\n1.23457E+17,Ann,Hi\n", "line 2: a spreadsheet has rounded the id"),
        (f"date,from,text\nOct 31 22:{'9' * 30},Ann,Hi\n", "line 2: .* is not a date and time"),
        ("from,text,private\nAnn,Hi,no\nBen,Ho,perhaps\n", "line 3: column 'private' holds 'perhaps'"),
        (
            "date,from,text\n13/01/2024,Ann,Hi\n01/14/2024,Ben,Ho\n",
            "line 3: '01/14/2024' is not in the order dmy",
        ),
    ],
)
def test_broken_rows(content, message, read):
    with pytest.raises(InputError, match=message):
        read("table.csv", content)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2024-03-14T18:00:00+09:00", "2024-03-14T10:00:00Z"),
        ("3/14/2024 11:00 AM", "3/14/2024 1:00 PM"),
        ("3/14/24 12:30 AM", "3/14/24 1:00 AM"),
        ("31.01.24 23:00", "01.02.24 08:00"),
        ("01/02/2024 9:00", "01/02/2024 10:00"),
        ("2024年3月9日 午前11:00", "2024年3月9日(土) 午後1時05分"),
        ("令和6年3月9日 9:00", "令和6年3月10日 8:00"),
        ("9 Mar 2024 10:00 JST", "Mar 9 2024 2:00am UTC"),
        ("45365.4", "45365.55"),
        ("999999999", "1700000000000"),
    ],
)
def test_rows_are_ordered_by_time(earlier, later, read):
    assert read("a.csv", f"ticket,time,from,text\n1,{later},Ben,b\n1,{earlier},Ann,a\n") == [["a", "b"]]


def test_ties_and_missing_times_follow_the_file(read):
    header = "ticket,time,from,text\n"
    rows = ["1,2024-01-01 10:00,A,a\n", "1,2024-01-01 10:00,B,b\n", "1,2024-01-01 10:01,A,c\n"]
    assert read("a.csv", header + "".join(rows)) == [["a", "b", "c"]]
    assert read("a.csv", header + "".join(reversed(rows))) == [["a", "b", "c"]]
    assert read("a.csv", header + rows[0] + "2,2023-01-01,X,x\n1,,B,b\n" + rows[2]) == [
        ["a", "b", "c"],
        ["x"],
    ]
    assert read("a.csv", header + "1,23:59,A,a\n1,00:01,B,b\n") == [["a", "b"]]


def test_workbook(read, report):
    day = datetime.date(2024, 3, 14)
    content = workbook(
        cover=[["Support log"]],
        hidden=[["question", "answer"], ["old", "answer"]],
        chats=[
            ["March"],
            [],
            [None, "Ticket", "Date", "Time", "From", "Text"],
            [None, 7, day, datetime.time(10, 5), "Ben", 42],
            [None, 7, day, datetime.time(9, 55), "Ann", "N/A"],
        ],
        faq=[["質問", "回答"], ["営業日は？", "平日です。"]],
    )
    assert read("book.xlsx", content) == [["N/A", "42"], ["営業日は？", "平日です。"]]
    assert report.skipped == {"hidden sheets": 1, "sheets that are not logs": 1, "rows above the header": 1}
    assert read("book.xlsx", content, sheet="FAQ") == [["営業日は？", "平日です。"]]
    with pytest.raises(InputError, match="Give --sheet one of: cover, hidden, chats, faq"):
        read("book.xlsx", content, sheet="none")


def old_workbook(**sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name == "hidden")
        for row, cells in enumerate(rows):
            for column, value in enumerate(cells):
                is_time = isinstance(value, datetime.datetime)
                sheet.write(
                    row, column, value, xlwt.easyxf(num_format_str="D/M/YY h:mm" if is_time else None)
                )
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def open_document(**sheets):
    book = opendocument.OpenDocumentSpreadsheet()
    hidden = style.Style(name="hidden", family="table")
    hidden.addElement(style.TableProperties(display="false"))
    book.automaticstyles.addElement(hidden)
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name, stylename=name))
        for cells in rows:
            sheet.addElement(row := table.TableRow())
            for value in cells:
                row.addElement(open_document_cell(value))
            row.addElement(table.TableCell(numbercolumnsrepeated=1000))  # as LibreOffice pads a row
    book.write(buffer := io.BytesIO())
    return buffer.getvalue()


def open_document_cell(value):
    if isinstance(value, bool):
        return table.TableCell(valuetype="boolean", booleanvalue=str(value).lower())
    if isinstance(value, int):
        return table.TableCell(valuetype="float", value=value)
    if isinstance(value, datetime.datetime):
        return table.TableCell(valuetype="date", datevalue=value.isoformat())
    cell = table.TableCell(valuetype="string")
    for line in value.split("\n"):
        cell.addElement(text.P(text=line))
    return cell


@pytest.mark.parametrize(
    ("suffix", "save"), [("xlsx", workbook), ("xls", old_workbook), ("ods", open_document)]
)
def test_each_kind_of_workbook(read, report, suffix, save):
    content = save(
        chats=[
            ["March"],
            ["Ticket", "Created at", "From", "Text", "Public"],
            [7, datetime.datetime(2024, 3, 14, 10, 5), "Ben", 42, True],
            [7, datetime.datetime(2024, 3, 14, 10, 0), "Ben", "secret", False],
            [7, datetime.datetime(2024, 3, 14, 9, 55), "Ann", "いくつ？\nCafé", True],
        ],
        hidden=[["question", "answer"], ["old", "answer"]],
    )
    assert read(f"book.{suffix}", content) == [["いくつ？\nCafé", "42"]]
    assert report.skipped == {"hidden sheets": 1, "internal notes": 1, "rows above the header": 1}


def test_stray_cell_in_a_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        list(read_logs(tmp_path / "far.xlsx"))


def test_parquet_equals_csv(samples, tmp_path):
    pl.read_csv(samples / "desk.csv", try_parse_dates=True).write_parquet(tmp_path / "desk[1].parquet")
    from_parquet, from_csv = read_logs(tmp_path / "desk[1].parquet"), read_logs(samples / "desk.csv")
    assert [found.to_record() for found in from_parquet] == [found.to_record() for found in from_csv]


def test_parquet_with_message_lists(read):
    buffer = io.BytesIO()
    messages = [{"role": "user", "content": "Hi, you"}, {"role": "assistant", "content": "Hello"}]
    pl.DataFrame({"messages": [messages]}).write_parquet(buffer)
    assert read("train.parquet", buffer.getvalue()) == PAIR


def test_named_column_of_an_faq_is_told_from_its_translations(read):
    table = "Question (EN),Question (JA),Answer (EN),Answer (JA)\nOpen?,営業中？,Yes.,はい。\n"
    found = read("faq.csv", table, question_column="Question (JA)", answer_column="Answer (JA)")
    assert found == [["営業中？", "はい。"]]


def test_an_faqs_answer_may_share_its_heading_with_the_named_question(read):
    table = "Content (question),Content (answer)\nOpen?,Yes.\n"
    assert read("faq.csv", table, is_faq=True, question_column="Content (question)") == [["Open?", "Yes."]]
