"""Reading users' files, and writing files atomically.

A file is written under a temporary name and then renamed, so a failure leaves the old one whole. A
command can also declare its outputs with `sparing_inputs`, so that it never overwrites a file that
it reads. Errors from the operating system become `CircuitError`s that name the file.
"""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from circuitnet.model.errors import CircuitError, Source
from circuitnet.model.limits import limits
from circuitnet.system.confinement import check_readable

PathLike = str | os.PathLike[str]

# The kind of content that each extension stands for. Others, such as .txt, may hold anything.
_KINDS = {
    "a picture": ".bmp .eps .gif .jpeg .jpg .pbm .pdf .png .ps .svg .tif .tiff .webp",
    "a web page": ".htm .html",
    "a netlist": ".aag .aig .bench .blif .cnet .dot .gv .hdl .onnx .pla .sv .v",
    "a program or a script": ".asm .cmp .hack .py .tst",
    "a spreadsheet or a document": ".docx .ods .xls .xlsx",
    "compressed data": ".bz2 .fst .gz .npy .npz .parquet .xz .zip",
    "JSON": ".json",
    "XML": ".xml",
    "a CSV table": ".csv",
    "a Value Change Dump": ".vcd",
}

_outputs: ContextVar[tuple[tuple[PathLike, list[CircuitError]], ...]] = ContextVar(
    "outputs", default=()
)


@contextmanager
def sparing_inputs(*outputs: PathLike | None) -> Iterator[None]:
    """Within this block, reading any of `outputs` is an error, since writing would destroy it.

    Files are compared by identity, so links and other spellings of a path are caught too.
    """
    refused: list[CircuitError] = []
    spared = [(output, refused) for output in outputs if output and os.path.isfile(output)]
    token = _outputs.set((*_outputs.get(), *spared))
    try:
        yield
    finally:
        _outputs.reset(token)
    if refused:  # the caller went on after the error, and must not now write
        raise refused[0]


def spare(status: os.stat_result) -> None:
    """Refuse to read the file with this status if it is about to be written."""
    for output, refused in _outputs.get():
        if os.path.samestat(status, os.stat(output)):
            refused.append(
                CircuitError(f"cannot write {os.fspath(output)}: it is one of the inputs")
            )
            raise refused[0]


@contextmanager
def reading(path: PathLike, *, binary: bool = False, streamed: bool = False) -> Iterator[IO[Any]]:
    """Open a file as bytes or as UTF-8 text, unzipped if its name ends in `.gz`.

    The size limit applies unless it is `streamed`.
    """
    check_readable(path)
    try:
        status = os.stat(path)
        spare(status)
        if not streamed:
            limits.check("file_bytes", status.st_size, f"bytes in {os.fspath(path)}")
        is_gzipped = Path(path).suffix.lower() == ".gz"
        raw = _unzipped(path) if is_gzipped else open(path, "rb")  # noqa: SIM115
        with raw if binary else io.TextIOWrapper(raw, "utf-8-sig", "replace") as file:
            yield file
    except OSError as error:
        raise CircuitError(f"cannot read {os.fspath(path)}: {error.strerror}") from None


def _unzipped(path: PathLike) -> IO[bytes]:
    """The content of a gzipped file. The size limit is checked as it grows."""
    import gzip
    import zlib

    content = io.BytesIO()
    try:
        with gzip.open(path) as file:
            while piece := file.read(1 << 24):
                size = content.tell() + len(piece)
                limits.check("file_bytes", size, f"bytes in {os.fspath(path)}, once unzipped")
                content.write(piece)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise CircuitError(f"cannot read {os.fspath(path)}: it is not a whole gzip file") from None
    content.seek(0)
    return content


def without_gz(path: PathLike) -> Path:
    """The path that a file would have once unzipped."""
    return Path(path).with_suffix("") if Path(path).suffix.lower() == ".gz" else Path(path)


def extension_of(path: PathLike) -> str:
    """The extension of a file to read, in lower case, without the dot or a final `.gz`."""
    return without_gz(path).suffix[1:].lower()


def read_source(path: PathLike) -> Source:
    """Read a whole text file, and keep its name for error messages."""
    with reading(path) as file:
        text = file.read()
    if text.startswith("\ufffd\ufffd") and "\0" in text[:4]:  # as Windows often saves text
        raise CircuitError(f"{os.fspath(path)}: this is UTF-16; save the file as UTF-8")
    return Source(os.fspath(path), text)


def check_extension(path: PathLike, extension: str) -> None:
    """Refuse to write content of the kind `extension` to a path that suggests another kind."""
    kinds = {known: kind for kind, extensions in _KINDS.items() for known in extensions.split()}
    kinds.setdefault(extension, "plain text")
    given = Path(path).suffix
    if kinds.get(given.lower(), kinds[extension]) != kinds[extension]:
        raise CircuitError(
            f"cannot write {os.fspath(path)}: this is {kinds[extension]}, but {given} is for"
            f" {kinds[given.lower()]}; end the name in {extension}"
        )


def check_folder(path: PathLike) -> None:
    """Refuse a path in a missing folder, before long work whose result would be lost."""
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise CircuitError(f"cannot write {os.fspath(path)}: there is no such folder")


@contextmanager
def writing(path: PathLike, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` only once it has been written in full."""
    # A device or a pipe, such as /dev/stdout, cannot be replaced, and keeps nothing to lose.
    in_place = os.path.exists(path) and not os.path.isfile(path)
    target = Path(path) if in_place else Path(path).resolve()
    draft = target if in_place else target.with_name(f".circuitnet-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "wb") if binary else open(draft, "w", encoding="utf-8", newline="") as f:
            yield f
        if not in_place:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CircuitError(f"cannot write {os.fspath(path)}: {error.strerror}") from None
    finally:
        if not in_place and draft.exists():
            draft.unlink()
