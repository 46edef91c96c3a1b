"""What a file is: by its first bytes where they leave no doubt, and otherwise by its name."""

from __future__ import annotations

import os
import re

from .audio import reader as audio

HEAD_BYTES = 1 << 12
RAW_SUFFIXES = (".bin", ".raw", ".dat", ".pcm")
READABLE = ("audio", "npy", "npz", "image", "table", "raw")  # any other kind is a format's name

_SUFFIXES = {
    "audio": " ".join(audio.SUFFIXES),
    "npy": ".npy",
    "npz": ".npz",
    "image": ".png .apng .jpg .jpeg .jpe .jfif .mpo .bmp .dib .gif .tif .tiff .webp .avif .heic "
    ".heif .pbm .pgm .ppm .pnm .jp2 .j2k .tga .pcx .ico .qoi .dds .sgi .psd .ras .xbm .xpm "
    ".im .icns .cur .blp .msp .pfm .jpx .jpf .j2c .jpc .dcx .fits .eps .svg",
    "table": ".csv .tsv .tab",
    "raw": " ".join(RAW_SUFFIXES),
    "a workbook; save the sheet as CSV": ".xlsx .xlsm .xls .ods .numbers",
    "a pickle; save the array as .npy": ".pkl .pickle .pt .pth",
    "a video or AAC file": ".mp4 .m4a .aac .mov .avi .mkv .webm .wma .3gp",
    "a data file of another format; save it as .npy or CSV": ".h5 .hdf5 .mat .parquet .feather "
    ".arrow .tfrecord .safetensors .cbor .pb .onnx",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

# Raw values begin like these too seldom to matter, so they count under any name.
_CERTAIN = re.compile(
    rb"(?P<npy>\x93NUMPY)|(?P<image>\x89PNG\r\n\x1a\n|\xff\xd8\xff...(?:JFIF|Exif)\0)", re.S
)
_SIGNATURES = {
    "image": rb"\xff\xd8\xff[\xc0-\xfe]|GIF8[79]a|II[*+]\0|MM\0[*+]|BM....\0{4}|RIFF....WEBP|qoif"
    rb"|P[1-6]\s+[#\d]|....ftyp(avi[fs]|hei[cx]|mif1)|\0\0\0\x0cjP  ",
    "audio": rb"ID3[\x02-\x04]\0|FORM....AIF[FC]|\.snd|caff\0",
    "npz": rb"PK\x03\x04.{26}[^\0]*\.npy",
    "an archive or a workbook; unpack it, or save it as CSV": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "an archive; unpack it": rb"\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd"
    rb"|.{257}ustar",
    "a model": rb"....TFL3",
    "a PDF file": rb"%PDF-",
    "a program": rb"\x7fELF",
    "a pickle; save the array as .npy": rb"\x80[\x04\x05]\x95....\0{4}",
    "a video or AAC file": rb"....ftyp|RIFF....AVI |\x1aE\xdf\xa3",
    "a data file of another format; save it as .npy or CSV": rb"\x89HDF\r\n|MATLAB |PAR1|ARROW1"
    rb"|SQLite format",
}
_TEXT = re.compile(rb"[\t\n\f\r\x1b\x20-\x7e\x80-\xff]+\x1a?")
_TEXT_SUFFIXES = (".txt", ".log", ".json", ".jsonl", ".md", ".xml", ".html", ".yaml", ".h", ".c")


def kind_by_suffix(suffix: str) -> str | None:
    return _BY_SUFFIX.get(suffix.lower())


def kind_by_name(name: str) -> str | None:
    return kind_by_suffix(os.path.splitext(name)[1])


def kind_by_content(head: bytes, suffix: str) -> str:
    # `head` is the first HEAD_BYTES of the file. All text is taken for a table.
    if certain := _CERTAIN.match(head):
        return str(certain.lastgroup)
    if audio.is_audio(head[:12]):
        return "audio"
    if (named := kind_by_suffix(suffix)) not in (None, "table"):
        return str(named)
    signed = (kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.S))
    is_text = named or suffix.lower() in _TEXT_SUFFIXES or _is_text(_narrowed(head))
    return next(signed, "table" if is_text else "raw")


def _narrowed(head: bytes) -> bytes:
    """Returns the bytes of UTF-16 or UTF-32 that show whether it is text."""
    is_wide = head.startswith((b"\xff\xfe", b"\xfe\xff")) and head.count(0) > len(head) // 4
    return head[2:].replace(b"\0", b"") if is_wide else head


def _is_text(head: bytes) -> bool:
    # Bytes above 127 are letters in some code page, but also half of all int8 values.
    letters = head.decode("utf-8", "replace")
    return bool(_TEXT.fullmatch(head)) and letters.count("\ufffd") <= len(letters) // 8


def has_rows_of_numbers(head: bytes) -> bool:
    """Tells whether these bytes are a log, rather than prose or binary values."""
    if not _is_text(plain := _narrowed(head)):
        return False
    plain = re.sub(rb"\b[A-Za-z]\w*+[:=](?= ?[-+]?\d)", b"", plain)  # names, as in x:1,y:2
    has_row = re.search(rb"\d[,;\s]+[-+]?\d", plain) is not None
    return has_row and len(re.findall(rb"[-+.,;:\d\s]", plain)) > 0.75 * len(plain)
