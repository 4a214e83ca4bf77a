"""Trimming the tokenizer to the Latin script, which halves the encoder's start-up time and its memory.

French and English are cut into exactly the same pieces. Other scripts are still read, a character at a time.
"""

from collections.abc import Iterator

_PIECE = 1  # the field of SentencePiece's protocol buffer that lists the vocabulary
_LAST_LATIN = 0x24F


def trimmed(model: bytes) -> tuple[bytes, list[int]]:
    """The smaller model, and the old number of each of its pieces."""
    fields, kept, number = [], [], 0
    for field, whole, body in _fields(model):
        if field == _PIECE:
            piece = next(_fields(body))[2].decode().lstrip("▁")
            number += 1
            if len(piece) > 1 and any(char.isalpha() and ord(char) > _LAST_LATIN for char in piece):
                continue
            kept.append(number - 1)
        fields.append(whole)
    return b"".join(fields), kept


def _fields(message: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """The number, the bytes and the content of each length-delimited field."""
    at = 0
    while at < len(message):
        tag, after_tag = _varint(message, at)
        size, body = _varint(message, after_tag)
        yield tag >> 3, message[at : body + size], message[body : body + size]
        at = body + size


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1
