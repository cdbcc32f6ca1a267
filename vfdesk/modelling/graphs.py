"""Checks which files an ONNX graph would read. It parses the bytes, as only training has the onnx package."""

from collections.abc import Iterator
from pathlib import Path

# Field numbers in onnx.proto, from the model down to a weight's entry for its external file.
_GRAPH, _INITIALIZER, _EXTERNAL_DATA = 7, 5, 13
_KEY = b"location"
_VARINT, _DELIMITED = 0, 2


def check_graph(graph: Path, weights: Path) -> None:
    """Raises `ValueError` unless each file that the graph names is its own weights, which are verified."""
    content, name = graph.read_bytes(), weights.name.encode()
    own = b"\x0a%c%s\x12%c%s" % (len(_KEY), _KEY, len(name), name)
    entries = [
        entry
        for body in _fields(content, _GRAPH)
        for tensor in _fields(body, _INITIALIZER)
        for entry in _fields(tensor, _EXTERNAL_DATA)
    ]
    # A node or a subgraph can name a file too, but not without this key.
    if graph.parent != weights.parent or content.count(_KEY) != entries.count(own):
        raise ValueError("the graph names another file")


def _fields(message: bytes, wanted: int) -> Iterator[bytes]:
    """Yields the content of each field with the wanted number in a Protocol Buffers message.

    The three messages that are read use only two of the format's wire types.
    """
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, at = _varint(message, at)
        if tag & 7 == _DELIMITED:
            if tag >> 3 == wanted:
                yield message[at : at + number]
            at += number
        elif tag & 7 != _VARINT:
            raise ValueError("not a graph that vfdesk wrote")


def _varint(message: bytes, at: int) -> tuple[int, int]:
    number = 0
    for place, byte in enumerate(message[at : at + 10]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, at + place + 1
    raise ValueError("the graph is cut short")
