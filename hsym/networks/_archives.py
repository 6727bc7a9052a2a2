"""`.npz` files: opening one safely, and plain archives of weights as people save them."""

from __future__ import annotations

import io
import math
import re
import warnings
import zipfile
from itertools import pairwise
from typing import Any

import numpy as np

from hsym._core.errors import HsymError, InputError
from hsym._core.limits import require
from hsym.networks._network import Network
from hsym.networks._numbers import Numbers
from hsym.networks._saved import HEADER, read_saved

_BYTES_PER_WEIGHT = 32  # the weight, its column, and at worst a row of its own
_WEIGHT_WORDS = frozenset({"w", "weight", "weights", "kernel", "coef", "coefs"})
_BIAS_WORDS = frozenset({"b", "bias", "biases", "intercept", "intercepts"})
_NAMING = "Name the arrays W0, b0, W1, b1 and so on."


def read_archive(data: bytes, activation: Any) -> Network:
    entries = _unzipped(data)
    if HEADER not in entries:
        return _read_plain(entries, activation)
    if activation is not None:
        raise InputError("The option activation does not apply to a saved network, which has its own. Leave it out.")
    return read_saved(entries)


def _unzipped(data: bytes) -> dict[str, Numbers]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a damaged array header, which is reported below
            members = archive.infolist()
            unpacked = sum(member.file_size for member in members)
            require("model_weights", unpacked // _BYTES_PER_WEIGHT, f"An archive that unpacks to {unpacked:,} bytes")
            entries = {member.filename.removesuffix(".npy"): _read_member(archive, member) for member in members}
    except HsymError:
        raise
    except Exception as error:  # zipfile, zlib and NumPy's header parser share no narrower base
        raise InputError(f"It is not a readable .npz archive ({error}). Save it again.") from None
    if len(entries) < len(members):
        raise InputError("It holds two arrays of the same name. Save it again.")
    return entries


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Numbers:
    # The other methods unpack all at once, so a false size would not stop them.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"Its entry {member.filename} is not compressed as NumPy does it. Use numpy.savez.")
    with archive.open(member) as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        shape, fortran, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(
            file
        )
        if dtype.hasobject:
            raise InputError(
                f"Its entry {member.filename} is a pickle, which can run code, so hsym never reads one. "
                f"Save each matrix as an array of its own. {_NAMING}"
            )
        require("model_weights", math.prod(max(n, 1) for n in shape), f"The entry {member.filename}")
        if math.prod(shape) * dtype.itemsize != member.file_size - file.tell():
            raise InputError(f"Its entry {member.filename} does not hold an array of shape {shape}. Save it again.")
        return np.frombuffer(file.read(member.file_size), dtype).reshape(shape, order="F" if fortran else "C")


def _read_plain(entries: dict[str, Numbers], activation: Any) -> Network:
    named = entries.pop("activation", None)
    if named is not None and activation is None:
        if named.dtype.kind != "U":
            raise InputError("Its entry activation is not text. Save it as a name, such as 'tanh'.")
        activation = [None if name in ("identity", "linear") else name for name in named.ravel().tolist()]
        activation = activation[0] if len(activation) == 1 else activation
    elif activation is None:
        activation = "relu"
    weights, biases = _layers_by_name(entries)
    upright, transposed = weights, [matrix.T for matrix in weights]
    # Keras and scikit-learn store [in][out]. The shapes decide, and where they cannot, the names do.
    columns_first = any(re.search("kernel|coef", name) for name in entries)
    for matrices in (transposed, upright) if columns_first else (upright, transposed):
        chained = all(after.shape[1] == len(before) for before, after in pairwise(matrices))
        if chained and all(b is None or b.size == len(w) for w, b in zip(matrices, biases, strict=True)):
            return Network.dense(matrices, biases, activation)
    return Network.dense(upright, biases, activation)  # which says what does not fit


def _layers_by_name(entries: dict[str, Numbers]) -> tuple[list[Numbers], list[Numbers | None]]:
    weights: dict[tuple[str, ...], Numbers] = {}
    biases: dict[tuple[str, ...], Numbers] = {}
    for name, array in entries.items():
        words = re.findall("[a-z]+|[0-9]{1,9}", name.lower())
        if re.fullmatch("arr_[0-9]+", name):  # numpy.savez(path, W0, b0, W1, b1)
            words = ["w", str(len(weights))] if array.ndim == 2 else ["b", str(len(biases))]
        role = next((word for word in reversed(words) if word in _WEIGHT_WORDS | _BIAS_WORDS), None)
        layer = tuple(word for word in words if word != role)
        found = weights if role in _WEIGHT_WORDS else biases
        if role is None or layer in found or (found is weights and array.ndim != 2):
            raise InputError(f"Its entry {name} of shape {array.shape} is no dense layer's matrix or bias. {_NAMING}")
        found[layer] = array
    numbered = all(name.startswith("arr_") for name in entries)
    if not weights or not set(biases) <= set(weights) or (numbered and len(biases) not in (0, len(weights))):
        raise InputError(f"It has no weights, or biases that match no weights. {_NAMING}")
    order = list(weights)
    if len({tuple("" if word.isdigit() else word for word in layer) for layer in order}) == 1:
        order.sort(key=lambda layer: [int(word) for word in layer if word.isdigit()])
    return [weights[layer] for layer in order], [biases.get(layer) for layer in order]
