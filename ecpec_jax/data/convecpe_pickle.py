"""The ConvECPE authors' own release, IEMOCAP_emotion_cause_features.pkl, read without running anything in it."""

import pickle
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from ecpec_jax.data.assembly import Row, assemble
from ecpec_jax.data.record import Conversation
from ecpec_jax.data.source import Source
from ecpec_jax.errors import EcpecError

_LABELS = dict(enumerate(("happy", "sad", "neutral", "angry", "excited", "frustrated")))


class _Dtype:
    """Stands in for NumPy's, as `_Array` does: NumPy trusts a pickle's state, and can be made to read any memory."""

    def __init__(self, code: str) -> None:
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = state[1] + self.code  # the byte order


class _Array:
    """Holds an array's bytes until they are needed, which for the text, audio and video features is never."""

    def __init__(self) -> None:
        self.shape: Any = ()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.shape, self.dtype, _, self.content = state[-4:]

    def tolist(self) -> Any:
        import numpy as np

        if isinstance(self.content, list):  # an array of objects
            return self.content
        content = self.content.encode("latin-1") if isinstance(self.content, str) else self.content
        return np.frombuffer(content, str(self.dtype.code)).reshape(self.shape).tolist()


def _from_buffer(content: Any, dtype: _Dtype, shape: Any = (), *_order: Any) -> _Array:
    array = _Array()
    array.__setstate__((shape, dtype, False, content))
    return array


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # The lambdas are made anew each time, because a pickle can set attributes on what it is given.
        match module.partition(".")[0], name:
            case "numpy", "ndarray" | "_reconstruct":
                return lambda *_: _Array()
            case "numpy", "dtype":
                return lambda code, *_: _Dtype(code)
            case "numpy", "scalar":
                return lambda dtype, content: _from_buffer(content, dtype)
            case "numpy", "_frombuffer":
                return lambda *arguments: _from_buffer(*arguments)
            case "_codecs", "encode":  # how old protocols spell bytes
                return lambda text, _encoding: text.encode("latin-1")
            case "builtins" | "__builtin__", "set" | "frozenset":
                return set
            case "collections", "OrderedDict":
                return OrderedDict
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only plain data and NumPy arrays are allowed")


def read_pickle(source: Source) -> Iterator[Conversation]:
    try:
        with source.path.open("rb") as stream:
            tables = _tables(_PlainUnpickler(stream, encoding="latin-1").load(), source)
    except Exception as error:  # a damaged pickle can raise nearly anything
        reason = str(error).splitlines()[0][:200] if isinstance(error, pickle.UnpicklingError) else "its layout differs"
        raise EcpecError(f"{source.name} is not ConvECPE's pickle: {reason}") from None
    for conversation_id, split, rows in tables:
        yield assemble(conversation_id, rows, extra={"split": split})


def _tables(items: Any, source: Source) -> list[tuple[str, str, list[Row]]]:
    ids, speakers, labels, first, second, third, _text, _audio, _video, sentences, _train_ids, test_ids = items
    test_ids = set(_flat(test_ids))
    tables = []
    for name in sentences:
        columns = (_flat(column[name]) for column in (ids, speakers, sentences, labels, first, second, third))
        rows = []
        for number, (clip, speaker, text, label, *causes) in enumerate(zip(*columns, strict=True), 1):
            cells = {"speaker": speaker, "text": text, "emotion": _LABELS[label], "clip": clip}
            place = f"{source.name}, conversation {name!r}, turn {number}"
            rows.append(Row(place, cells | {"causes": [cause for cause in causes if cause != 0]}))
        tables.append((str(name), "test" if name in test_ids else "train", rows))
    return tables


def _flat(column: Any) -> list[str | int | float]:
    """A list of scalars. Nesting is refused, since a small pickle can nest one list in itself to any size."""
    items = column.tolist() if isinstance(column, _Array) else column
    values = [item.tolist() if isinstance(item, _Array) else item for item in items]
    if not all(isinstance(value, str | int | float) for value in values):
        raise TypeError("not a list of scalars")
    return values
