"""An input file: where it is, what messages call it, and its bytes as text."""

import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ecpec_jax.data.cells import tidy
from ecpec_jax.data.limits import MAX_LINE_CHARACTERS, MAX_WHOLE_FILE_BYTES
from ecpec_jax.errors import EcpecError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
_BYTES_FOR_DETECTION = 4 * 2**20


class Source:
    """A file that can be read more than once. Standard input and pipes are copied to a temporary file for that."""

    def __init__(self, path: Path, encoding: str | None = None, columns: Mapping[str, str] | None = None) -> None:
        is_stdin = str(path) == "-"
        self.name = "standard input" if is_stdin else str(path)
        self.stem = "stdin" if is_stdin else path.stem
        self.suffix = path.suffix.lower()
        self.columns = columns or {}
        self._given_encoding = encoding
        self.path = path
        with self._reporting_errors():
            if is_stdin:
                self._copy(sys.stdin.buffer)
            elif path.is_dir():
                raise EcpecError(f"{path} is a folder: name the files in it")
            else:
                with path.open("rb") as stream:
                    if not path.is_file():
                        self._copy(stream)

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def head(self, size: int) -> bytes:
        with self._reporting_errors(), self.path.open("rb") as stream:
            return stream.read(size)

    @cached_property
    def encoding(self) -> str:
        import chardet

        encoding = self._given_encoding or chardet.detect(
            self.head(_BYTES_FOR_DETECTION), max_bytes=_BYTES_FOR_DETECTION, include_encodings=_ENCODINGS
        ).get("encoding")
        if encoding is None:
            raise EcpecError(f"{self.name} is not a text file: export it as text, CSV or xlsx")
        return encoding

    def lines(self) -> Iterator[str]:
        """The lines, each ending in a newline. U+0085 and its kin do not end a line."""
        with self._reporting_errors(), self.path.open(encoding=self.encoding) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise EcpecError(f"{self.place(number)}: over the limit of {MAX_LINE_CHARACTERS:,} characters")
                if "\0" in line:
                    raise EcpecError(f"{self.place(number)}: a NUL character, so this is not {self.encoding} text")
                yield line.lstrip("\ufeff")  # files joined with cat have a byte-order mark at each seam

    def tidy_lines(self) -> Iterator[str]:
        """For the formats whose structure is in the text itself."""
        return map(tidy, self.lines())

    def text(self) -> str:
        self.check_fits_in_memory()
        return "".join(self.lines())

    def check_fits_in_memory(self, size: int | None = None) -> None:
        if (self.path.stat().st_size if size is None else size) > MAX_WHOLE_FILE_BYTES:
            raise EcpecError(
                f"{self.name} is over this format's limit of {MAX_WHOLE_FILE_BYTES // 2**20} MB: "
                "use JSONL or CSV, which have none"
            )

    def _copy(self, stream: BinaryIO) -> None:
        with tempfile.NamedTemporaryFile(prefix="ecpec-", delete=False) as copy:
            self.path = Path(copy.name)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            shutil.copyfileobj(stream, copy)

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise EcpecError(f"{self.name}: no such file") from None
        except OSError as error:
            raise EcpecError(f"{self.name} cannot be read: {error.strerror or error}") from None
        except UnicodeError:
            raise EcpecError(
                f"{self.name} is not {self.encoding} text throughout: save it as UTF-8, or name its --encoding"
            ) from None
