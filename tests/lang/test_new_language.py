"""A language is a folder and one line. Two toy ones are added in a process of their own."""

import gzip
import json
import subprocess
import sys

import pytest

FOLDER = """
import re
from dataclasses import replace

from rejoinder.lang import get_language
from rejoinder.lang.language import Writing

tokenise = re.compile(r"\\w+|\\S").findall
LANGUAGE = replace(get_language("en"), code={code!r}, writing={writing}, tokenise=tokenise)
"""
WRITINGS = {
    "el": 'Writing(letters="ά-ώ")',
    "fr": 'Writing(common_words=frozenset("le la est je tu où que bonjour merci".split()))',
}
GREEK_PATTERNS = """
from rejoinder.lang.privacy_rules import SECRET, Rule

DETAILS = (Rule(SECRET, "κ", r"κωδικός είναι (?P<it>\\w+)"),)
"""
PROGRAM = """
import json, sys
from rejoinder import lang

lang.__path__.append(sys.argv[1])
lang.LANGUAGES += ("el", "fr")  # the one line

from rejoinder.lang.detect import detect_language, nearest_language
from rejoinder.privacy import is_safe_generated

checks = lambda text: (detect_language([text]), nearest_language(text), is_safe_generated(text))
json.dump([*map(checks, json.load(sys.stdin))], sys.stdout)
"""
EXPECTED = {  # the language detected, the nearest one, and whether a generator may say it
    "Πού μένεις;": ["el", "el", True],
    "Ο κωδικός είναι γάτα": ["el", "el", False],
    "Où est-ce que tu habites ?": ["fr", "fr", True],
    "Bonjour": ["fr", "fr", True],
    "Where do you live?": ["en", "en", True],
    "Call 555 123 4567.": ["en", "en", False],
    "Ich wohne in Berlin und arbeite dort.": [None, "en", True],
    "Где ты живёшь?": [None, "en", True],
    "猫": ["ja", "en", True],
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    root = tmp_path_factory.mktemp("languages")
    for code, writing in WRITINGS.items():
        files = {
            "__init__.py": FOLDER.format(code=code, writing=writing).encode(),
            "privacy.py": GREEK_PATTERNS.encode() if code == "el" else b"",
            "privacy_words.py": b"",
            "names.json.gz": gzip.compress(b"{}"),
            "everyday.json.gz": gzip.compress(b'{"desk": "", "common": ""}'),
        }
        (root / code).mkdir()
        for name, content in files.items():
            (root / code / name).write_bytes(content)
    command = [sys.executable, "-c", PROGRAM, root]
    printed = subprocess.check_output(command, input=json.dumps([*EXPECTED]), text=True)
    return dict(zip(EXPECTED, json.loads(printed), strict=True))


@pytest.mark.parametrize("text", EXPECTED)
def test_new_languages_are_detected_and_screened_beside_the_old(results, text):
    assert results[text] == EXPECTED[text]
