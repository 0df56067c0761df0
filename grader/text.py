"""Keeping other people's text harmless wherever we write it."""

import re
import unicodedata
import zlib

# Control characters but tab and newline, bidirectional overrides, and what UTF-8 or XML refuse.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_CODING_LINE = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)(?!(?i:utf-?8))[-\w.]+")
_LONGEST = 120
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\t\n\x85\u2028\u2029]|\A[. ]|[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|\Z)", re.IGNORECASE)


def plain(text: str, limit: int | None = None) -> str:
    """The text with unsafe characters spelled out, cut to `limit` characters."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + "…"
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, limit: int | None = 200) -> str:
    return plain(" ".join(text.split()), limit)


def for_log(text: str) -> str:
    """Text for a terminal or CI log, where `::` at a line's start and `##[` are commands."""
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", plain(text)).replace("##[", "## [")


def for_cell(text: str) -> str:
    """Text for a spreadsheet cell, which would run it if it began like a formula."""
    text = plain(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def safe_id(name: str, suffix: str = "") -> str:
    """The name as one that a file can have on any system."""
    safe = _FORBIDDEN.sub("_", plain(unicodedata.normalize("NFC", name))) or "_"
    if _DEVICE.match(safe):
        safe = "_" + safe
    encoded = safe.encode("utf-8")
    if len(encoded) + len(suffix) > _LONGEST:
        suffix = f"~{zlib.crc32(encoded):08x}{suffix}"
        safe = encoded[: _LONGEST - len(suffix)].decode("utf-8", "ignore")
    return safe + suffix


def source_bytes(code: str) -> bytes:
    """Python code as a UTF-8 file, even if its first lines declare another encoding."""
    return _CODING_LINE.sub(r"\1utf-8", code).encode(errors="replace")


def number(value: float) -> str:
    """A score as people write it: 7, 7.5, 7.33."""
    return f"{value:.2f}".rstrip("0").rstrip(".")


def count(amount: float, noun: str) -> str:
    return f"{number(amount)} {noun}{'' if amount == 1 else 's'}"
