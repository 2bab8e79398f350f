"""Chooses a file's reader by what the file holds, since its name may say otherwise."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
import puremagic

from evopanel._io import limits
from evopanel._io.contents import Contents, Expected
from evopanel._io.delimited import read_delimited
from evopanel._io.statistical import STATISTICAL, read_statistical
from evopanel._io.workbooks import read_workbook

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_R_DATA = (".rds", ".rda", ".rdata")


def _formats(content: bytes) -> dict[str, str]:
    """The formats whose signature the content has, by suffix. Text mostly has none."""
    try:
        return {match.extension: match.name for match in puremagic.magic_string(content)}
    except puremagic.PureError:
        return {}


def _unpacked(stream: Any) -> bytes:
    with stream:
        content: bytes = stream.read(limits.MOST_UNPACKED_BYTES + 1)
    if len(content) > limits.MOST_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to over {limits.MOST_UNPACKED_BYTES / 1e6:.0f} MB. Unpack it first")
    return content


def _read_parquet(content: bytes) -> Contents:
    from pyarrow.parquet import read_metadata

    shape = read_metadata(BytesIO(content))
    limits.check_shape(shape.num_rows, shape.num_columns)
    frame = pd.read_parquet(BytesIO(content))
    new = [name for name in frame.index.names if name and name not in frame]
    return Contents(frame.reset_index(new).reset_index(drop=True), "Parquet")


def read_content(
    path: Path,
    content: bytes,
    expected: Expected,
    *,
    sheet: str | None,
    is_unpacked: bool = False,
    **text: str | None,
) -> Contents:
    """`text` holds the encoding and the decimal mark."""
    suffix = path.suffix.lower()
    if suffix in _R_DATA:
        raise ValueError("it is one of R's data files. In R, save the table with write.csv")
    if not content:
        raise ValueError("it is empty")
    formats = _formats(content)
    if decompress := next((_DECOMPRESSORS[kind] for kind in formats if kind in _DECOMPRESSORS), None):
        inner = _unpacked(decompress(BytesIO(content)))
        return read_content(path.with_suffix(""), inner, expected, sheet=sheet, is_unpacked=True, **text)
    if ".zip" in formats:
        archive = ZipFile(BytesIO(content))
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX") and name[-1] != "/"]
        if len(names) == 1:
            inner = _unpacked(archive.open(names[0]))
            path = path.with_name(Path(names[0]).name)
            return read_content(path, inner, expected, sheet=sheet, is_unpacked=True, **text)
        if not any(name.endswith(".xml") for name in names):
            raise ValueError(f"it is a zip archive of {len(names)} files. Unpack it, and name the tables")
    if ".xls" in formats or ".zip" in formats:
        return read_workbook(content, expected, sheet, text["decimal"])
    if statistical := next((kind for kind in [*formats, suffix] if kind in STATISTICAL), None):
        return read_statistical(path, content, statistical, expected, text["encoding"])
    if suffix == ".parquet":
        return _read_parquet(content)
    # A pipe can be read only once.
    on_disk = path if path.is_file() and not is_unpacked else None
    return read_delimited(content, on_disk, expected, next(iter(formats.values()), None), **text)
