"""Results as files: a zip of JSON and of the arrays that it names. Reading one runs no pickle."""

import errno
import hashlib
import json
import zipfile
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from ipd_tmle.errors import InputError
from ipd_tmle.stages.files import whole

Arrays = dict[str, Any]  # their bytes, by a hash of their content, so that equal arrays are stored once
LONGEST_INLINE = 16_384  # fewer bytes go in the JSON itself, since each file of a zip has a cost


def fingerprint(value: object) -> str:
    """A hash of what a value holds. The order of a mapping counts: that of the drugs shows in the results."""
    return hashlib.sha256(json.dumps(encode(value, {})).encode()).hexdigest()[:16]


def store(path: Path, value: object) -> None:
    arrays: Arrays = {}
    text = json.dumps(encode(value, arrays))
    with whole(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in {"value.json": text, **arrays}.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # undated, so the same bytes each time


def load(path: Path, wanted: Callable[[Any], bool] | None = None) -> Any:
    """Of a mapping, only the keys that are `wanted` are read.

    The zip's checksums show any damage to what is read. Snakemake makes the file again once it has gone.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            encoded = json.loads(archive.read("value.json"))
            if wanted and isinstance(encoded, list) and encoded[0] == "dict":
                encoded[1:] = [pair for pair in encoded[1:] if wanted(decode(pair[1], {}))]
            arrays = {name: archive.read(name) for name in set(_arrays_in(encoded))}
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError, RuntimeError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # as from a damaged offset
            raise
        path.unlink()
        raise InputError(f"{path} was damaged, and has been deleted. Run the same command again.") from None
    return decode(encoded, arrays)


def _arrays_in(encoded: Any) -> Iterator[str]:
    waiting = [encoded] if isinstance(encoded, list) else []
    for one in waiting:
        if one[0] == "bytes":
            yield one[1]
        waiting += [part for part in one if type(part) is list]


def encode(value: Any, arrays: Arrays) -> Any:
    """A scalar as itself, and anything else as a list of its kind and its parts."""
    kind = type(value)
    parts: Any
    if value is None or kind in (str, int, float, bool):
        return value
    if isinstance(value, bytes):
        if len(value) <= LONGEST_INLINE:
            return ["base64", b64encode(value).decode()]
        name = hashlib.sha256(value).hexdigest()[:32]
        arrays[name] = value
        return ["bytes", name]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        order: Any = "F" if value.flags.fnc else "C"  # kept, since it can change a sum's last digit
        return ["array", encode(value.tobytes(order), arrays), value.dtype.str, order, *value.shape]
    if isinstance(value, np.generic):
        return ["scalar", value.dtype.str, value.item()]
    if isinstance(value, PurePath):
        return ["path", str(value)]
    if kind is range:
        return ["range", value.start, value.stop, value.step]
    if kind in (tuple, list, set, frozenset):
        parts = [encode(item, arrays) for item in value]
        return [kind.__name__, *(parts if kind in (tuple, list) else sorted(parts, key=json.dumps))]
    if isinstance(value, Mapping):
        return ["dict", *(encode(pair, arrays) for pair in value.items())]
    if kind.__name__ == "NAType":
        return ["NA"]
    if kind.__name__ == "DataFrame":
        parts = [(name, *_column(column)) for name, column in value.items()]
        return ["table", encode(_column(value.index), arrays), encode(parts, arrays)]
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    elif hasattr(value, "_asdict") or hasattr(value, "model_construct"):  # a named tuple, or settings
        parts = value._asdict() if hasattr(value, "_asdict") else dict(value)
    else:
        raise TypeError(f"A {kind.__name__} cannot be stored. Use a dataclass of arrays and plain values.")
    return ["record", kind.__module__, kind.__name__, encode(parts, arrays)]


def _column(column: Any) -> tuple[object, object]:
    """Its values and its type. A categorical type is given by its levels and whether they are ordered."""
    dtype = column.dtype
    values = column.to_numpy() if isinstance(dtype, np.dtype) and not dtype.hasobject else column.tolist()
    return values, (list(dtype.categories), dtype.ordered) if str(dtype) == "category" else str(dtype)


def decode(encoded: Any, arrays: Arrays) -> Any:
    if not isinstance(encoded, list):
        return encoded
    kind, *parts = [decode(part, arrays) if type(part) is list else part for part in encoded]
    match kind:
        case "base64":
            return b64decode(parts[0])
        case "bytes":
            return arrays[parts[0]]
        case "array":
            content, dtype, order, *shape = parts
            return np.frombuffer(content, dtype).reshape(shape, order=order).copy(order)
        case "scalar":
            return np.dtype(parts[0]).type(parts[1])
        case "path" | "range":
            return Path(*parts) if kind == "path" else range(*parts)
        case "NA" | "table":
            return import_module("pandas").NA if kind == "NA" else _table(*parts)
        case "record":
            module, name, values = parts
            record: Any = module.startswith("ipd_tmle.") and getattr(import_module(module), name)
            if hasattr(record, "model_construct"):
                return record.model_construct(**values)
            if not (hasattr(record, "__dataclass_fields__") or hasattr(record, "_asdict")):
                raise TypeError(f"{module}.{name} is not one of this package's records.")
            return record(**values)
    return {"tuple": tuple, "list": list, "set": set, "frozenset": frozenset, "dict": dict}[kind](parts)


def _table(rows: Any, columns: Any) -> Any:
    pd, table = import_module("pandas"), {}  # by name, since a fitting job does not depend on it
    index = pd.Index(*rows)
    for name, values, dtype in columns:
        table[name] = pd.Series(
            values, index, dtype if isinstance(dtype, str) else pd.CategoricalDtype(*dtype)
        )
    return pd.DataFrame(table, index)
