"""A flat list or mapping of names, as it is pasted from JSON, Python, NumPy's output or C."""

from __future__ import annotations

import ast
import contextlib
import json
import re
import warnings

Entry = tuple[str | None, str]  # with its key, if it has one

QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}

_BRACKETS = {"[": "]", "(": ")", "{": "}"}
_OPENING = re.compile(
    r"""(?:[^\n="'{(]{1,200}=|\w{1,80}:)?\s*  # labels =
    (?:[\w.]{1,40}\((?=\[))?  # np.array(
    ([\[({])""",
    re.X,
)
_TOKEN = re.compile(
    r"""\s++ | (?:\#\s|//)[^\n]*+
    | (?:np\.str_\(|[bu])?
      (?P<quoted>"(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+'
        | \u201c[^\u201c\u201d\n]*+\u201d | \u2018[^\u2018\u2019\n]*+\u2019)
    | (?P<mark>[,:\[\](){}])
    | (?P<bare>[^,:\[\](){}\n]++)""",
    re.X,
)
_ENDING = re.compile(r"(?:,\s*+dtype=[^()]*+)?\)?[;,]?\s*+(?:(?:#|//).*)?")


def unquoted(text: str) -> str:
    text = text.strip(",;\t ")
    is_quoted = len(text) > 1 and QUOTES.get(text[0]) == text[-1] and text[0] not in text[1:-1]
    return text[1:-1].strip() if is_quoted else text


def parse_literal(text: str) -> list[Entry] | None:
    """Returns None if the text is no literal, as "[noise]" above other lines is not."""
    if not (opening := _OPENING.match(text)):
        return None
    entries: list[Entry] = []
    key, has_quotes, is_wrapped = None, False, False
    for token in _TOKEN.finditer(text, opening.end()):
        if token["quoted"] or token["bare"]:
            entries.append((key, _string(token["quoted"]) if token["quoted"] else token[0].strip()))
            key, is_wrapped = None, token[0].startswith("np.str_(")
            has_quotes |= bool(token["quoted"])
        elif token["mark"] == ":" and entries and key is None and entries[-1][0] is None:
            key = entries.pop()[1]
        elif token["mark"] == ")" and is_wrapped:
            is_wrapped = False
        elif token["mark"] == _BRACKETS[opening[1]] and _ENDING.fullmatch(text, token.end()):
            if has_quotes and any(
                name[:1] in QUOTES and name[-1] != name[0] for _, name in entries
            ):
                break
            return entries if has_quotes or len(entries) != 1 else None
        elif token["mark"] not in (None, ","):
            break
    if has_quotes or text[opening.end() :].lstrip()[:1] in (*QUOTES, *_BRACKETS):
        raise ValueError(
            f"the list that starts with {text[:20]!r} must hold only names, and end with "
            f"{_BRACKETS[opening[1]]!r} and nothing after it"
        )
    return None


def _string(quoted: str) -> str:
    if "\\" in quoted:
        with contextlib.suppress(ValueError):
            return str(json.loads(quoted))
        with contextlib.suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(quoted))
    return quoted[1:-1]
