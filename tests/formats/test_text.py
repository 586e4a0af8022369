"""Bytes become the text that was saved, or an error. The library's guess at the likeliest text never decides."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies.xml import decode_xml
from mapgym.formats.text import decode

WESTERN = [
    "é",
    "€",
    "a,b\n1,2\n",
    "name\nJosé Müller\nFrançois\n",
    "©®™ ± § ¶ † ‡ • … € £ ¥ ¼ ½ ¾ ° µ\n" * 40,
    "name,charset=koi8-r\nZoë\n",  # only XML declares its encoding
    "+/v8-plain",  # the mark of UTF-7
    "id,name\n" + "1,plain\n" * 2000 + "2,Ærø\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", WESTERN, ids=range(len(WESTERN)))
def test_short_files_and_symbols_are_read_as_saved(text, encoding):
    assert decode(text.encode(encoding), "file") == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")), st.sampled_from(["utf-8", "utf-16-be"]))
def test_any_unicode_is_read_as_saved(text, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    assert decode(f"{mark}x{text}".encode(encoding), "file") == f"x{text}"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"\x1f\x8b\x08\x00\x00", "unpack it"),
        (b"%PDF-1.7\n", "is not text"),
        (b"caf\x81", "is not text"),
        ("name\n".encode("utf-16-le"), "is not text"),
        ("name\n".encode("utf-16")[:-1], "is not text"),
        ("名前".encode("utf-16")[:-1], "neither UTF-8 nor Windows-1252"),
        ("name\n".encode("utf-32"), "is not text"),
        ("имя\nАлександр\n".encode("cp1251"), "neither UTF-8 nor Windows-1252"),  # noqa: RUF001
        ("a\nJosé\n".encode() + "b\nZoë\n".encode("cp1252"), r"mixes UTF-8 \(line 2\) with another .*\(line 4\)"),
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
    assert decode_xml(text.encode(saved), "file") == text
