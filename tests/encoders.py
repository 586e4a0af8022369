"""An encoder of three words, each with a unit vector of its own. Its weights are in a file beside the model."""

import json

import numpy as np

FLOAT, INT64, EXTERNAL = 1, 7, 1  # in ONNX's enumerations


def message(*fields):
    """Protocol buffers, from pairs of a field's number and an integer below 128, a text or a message."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += bytes([number << 3, value])
            continue
        content = value.encode() if isinstance(value, str) else value
        length = [len(content)] if len(content) < 128 else [len(content) & 127 | 128, len(content) >> 7]
        encoded += bytes([number << 3 | 2, *length]) + content
    return encoded


def tensor_named(name, element):
    return message((1, name), (2, message((1, message((1, element))))))


def tiny_encoder(scale=1, location="model.onnx_data"):
    """Its files, by name."""
    table = message(
        (1, 3), (1, 3), (2, FLOAT), (8, "table"), (13, message((1, "location"), (2, location))), (14, EXTERNAL)
    )
    lookup = message((1, "table"), (1, "input_ids"), (2, "tokens"), (4, "Gather"))
    ends = (11, tensor_named("input_ids", INT64)), (12, tensor_named("tokens", FLOAT))
    graph = message((1, lookup), (2, "tiny"), (5, table), *ends)
    words = {"type": "WordLevel", "vocab": {"a": 0, "b": 1, "c": 2}, "unk_token": "a"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": words}
    return {
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "onnx/model.onnx": message((1, 8), (7, graph), (8, message((2, 13)))),
        "onnx/model.onnx_data": (scale * np.eye(3, dtype=np.float32)).tobytes(),
    }
