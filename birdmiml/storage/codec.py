"""Serialisation of records to JSON and .npy members of a zip archive. Decoding runs no code."""

import json
import math
import threading
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib.format import read_array, write_array

from birdmiml.storage.records import get_record_spec, get_spec_for_type, to_stored_fields

# numpy parses an array header with `ast`, which is not thread-safe in Python 3.11.
_ARRAY_READ_LOCK = threading.Lock()


def encode_record(archive: ZipFile, name: str, record: object) -> None:
    """Write `record` to `archive` as `NAME.json`, and its arrays as `NAME/INDEX.npy`.

    Args:
        record: any nesting of arrays, scalars, tuples, lists, frozen sets, dicts and the types in
            `storage.records`. Equal records produce equal bytes.

    Raises:
        TypeError: if `record` contains any other type.
    """
    arrays: list[np.ndarray] = []

    def encode_value(value: Any) -> object:
        match value:
            case np.ndarray():
                arrays.append(value)
                return {"array": len(arrays) - 1}
            case np.generic():
                return encode_value(value.item())
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case tuple() | list():
                return [encode_value(item) for item in value]
            case frozenset():
                return {"set": sorted(value)}
            case dict():
                return {"dict": encode_value(list(value.items()))}
        spec = get_spec_for_type(type(value))
        stored_fields = to_stored_fields(value, spec.field_map)
        encoded_fields = {field: encode_value(item) for field, item in stored_fields.items()}
        return {"class": spec.tag, "fields": encoded_fields}

    # The default timestamp of a ZipInfo is constant, which makes the archive reproducible.
    archive.writestr(ZipInfo(f"{name}.json"), json.dumps(encode_value(record)))
    for index, array in enumerate(arrays):
        with archive.open(ZipInfo(f"{name}/{index}.npy"), "w", force_zip64=True) as member:
            write_array(member, np.require(array, requirements="C"), allow_pickle=False)
    # The recursive closure is a reference cycle, which would keep the arrays until a collection.
    arrays.clear()


def decode_record(archive: ZipFile, name: str) -> Any:
    """Read the record that `encode_record` wrote as `name`. Lists are decoded as tuples.

    Raises:
        KeyError: if `archive` lacks a member.
        ValueError: if a member is malformed, or has a tag or field outside `storage.records`.
    """

    def decode_node(node: object) -> Any:
        match node:
            case list():
                return tuple(map(decode_node, node))
            case {"array": index}:
                with _ARRAY_READ_LOCK, archive.open(f"{name}/{index}.npy") as member:
                    return read_array(member, allow_pickle=False)
            case {"float": text}:
                return float(text)
            case {"set": items}:
                return frozenset(items)
            case {"dict": items}:
                return dict(decode_node(items))
            case {"class": tag, "fields": encoded_fields}:
                return get_record_spec(tag).build_record(
                    {field: decode_node(item) for field, item in encoded_fields.items()}
                )
        return node

    return decode_node(json.loads(archive.read(f"{name}.json")))
