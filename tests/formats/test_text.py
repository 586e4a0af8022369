"""Bytes become the text that was saved, or an error."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapgym.errors import FileFormatError
from mapgym.formats.text import decode, encode

WESTERN = [
    "é",
    "€",
    "name\nJosé",  # which ends as truncated UTF-8 would
    "a,b\n1,2\n",
    "name\nJosé Müller\nFrançois\n",
    "name,city\nSøren Kjær,Århus\nAnn Lee,Leeds\n",
    "product,price\nCrème brûlée,€5\nTea,€2\n",
    "name,city\nPat O\u2019Brien,Cork\nAnn Lee,Leeds\n",
    "name,charset=koi8-r\nZoë\n",  # only markup declares its encoding
    "+/v8-plain",  # the mark of UTF-7
    "id,name\n" + "1,plain\n" * 40_000 + "2,Ærø\n",
]
SYMBOLS = "©®™ ± § ¶ † ‡ • … € £ ¥ ¼ ½ ¾ ° µ\n" * 40  # outside Unicode, nothing tells their encoding


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", WESTERN, ids=range(len(WESTERN)))
def test_western_files_are_read_as_saved(text, encoding):
    assert decode(text.encode(encoding), "file").text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_symbols_are_read_as_saved_in_unicode(encoding):
    assert decode(SYMBOLS.encode(encoding), "file").text == SYMBOLS


@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff")),
    st.sampled_from(["utf-8", "utf-16-be"]),
)
def test_any_unicode_is_read_as_saved(text, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    assert decode(f"{mark}x{text}".encode(encoding), "file").text == f"x{text}"


@pytest.mark.parametrize(
    "data",
    [
        SYMBOLS.encode("cp1252"),
        "name,city\nJuan Muñoz,Málaga\nAnn Lee,Leeds\n".encode("cp1252"),  # Windows-1250 has ń for ñ
        "name\nŠiaulių\nKėdainiai\n".encode("cp1257"),
        "name\nJosé\n".encode() + "Zoë\n".encode("cp1252"),
    ],
    ids=["symbols", "spanish", "baltic", "mixed"],
)
def test_a_wrong_guess_still_gives_the_bytes_back(data):
    assert encode(*decode(data, "file")) == data


def test_text_that_its_encoding_cannot_hold_is_written_as_utf8():
    assert encode("Łódź", "cp1252") == "Łódź".encode()
    assert decode(b"plain", "file").encoding == "ascii"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"\x1f\x8b\x08\x00\x00", "unpack it"),
        (b"%PDF-1.7\n", "is not text"),
        (b"name\n" * 100 + b"\0", "is not text"),
        ("name\n".encode("utf-16")[:-1], "truncated or damaged"),
        ("name\nJosé, Zoë".encode()[:-1], "truncated or damaged"),
        (b"<!DOCTYPE html><html>", "web page"),
    ],
)
def test_what_is_not_such_text_is_refused(data, cause):
    with pytest.raises(FileFormatError, match=cause):
        decode(data, "file")


@pytest.mark.parametrize(
    ("declared", "saved", "word"),
    [
        ("windows-1251", "cp1251", "Молоко"),
        ("KOI8-R", "koi8-r", "Молоко"),
        ("ISO-8859-2", "iso-8859-2", "Łódź"),
        ("ISO-8859-15", "iso-8859-15", "€5"),
        ("Shift_JIS", "shift_jis", "牛乳"),
        ("windows-1251", "utf-8", "Молоко"),
        ("windows-1251", "utf-16", "Молоко"),
        ("ISO-8859-1", "cp1252", "€5 café"),
        ("UTF-8", "cp1252", "café"),
        ("UTF-16", "cp1252", "café"),
        ("Shift_JIS", "cp1252", "café"),
        ("no-such", "cp1252", "café"),
    ],
)
def test_xml_is_read_as_it_declares_unless_it_was_saved_again(declared, saved, word):
    comment = "This is the list of all the things that there are in the shop, as it was written on the first day. " * 9
    text = f'<?xml version="1.0" encoding="{declared}"?><!-- {comment} --><a>{word}</a>'
    assert decode(text.encode(saved), "file").text == text


def test_a_guessed_encoding_is_named_with_the_first_line_that_is_not_utf8(capsys):
    stray = "name\nJürgen\nJiří\n".encode() + b"Caf\xe9\n"
    encoding = decode(stray, "stray.csv").encoding
    assert f"line 4 of stray.csv is not UTF-8, so the whole file is read as {encoding}." in capsys.readouterr().err
    for clean in ("ascii", "utf-8", "utf-16"):
        decode("name\nJürgen\n".encode(clean, "replace"), "clean.csv")
    assert capsys.readouterr().err == ""
