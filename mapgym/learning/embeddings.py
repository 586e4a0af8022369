"""Sentence embeddings from an ONNX encoder, which is named on the Hugging Face hub or lies in a folder."""

import functools
import hashlib
import json
import os
import re
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from mapgym import registry
from mapgym.data import failures
from mapgym.data.cache import cached
from mapgym.errors import DataError, UsageError
from mapgym.progress import say, track

DEFAULT = "Xenova/all-MiniLM-L6-v2"
REVISIONS = {DEFAULT: "751bff37182d3f1213fa05d7196b954e230abad9"}  # the one that the shipped weights were fitted with
MODELS = ("onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"  # in a folder, it names the model that the folder was made from
POOLING = "1_Pooling/config.json"
NO_SUCH_FILE = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)  # the hub hides what is private
LONGEST, BATCH = 128, 64  # tokens; texts
# From the tokens' vectors and their mask to a vector for each text. Its length does not matter.
POOLINGS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "mean": lambda tokens, mask: (tokens * mask[..., None]).sum(axis=1),
    "mean_sqrt_len": lambda tokens, mask: (tokens * mask[..., None]).sum(axis=1),
    "cls": lambda tokens, mask: tokens[:, 0],
    "max": lambda tokens, mask: np.where(mask[..., None], tokens, -np.inf).max(axis=1),
    "lasttoken": lambda tokens, mask: tokens[np.arange(len(tokens)), mask.sum(axis=1) - 1],
}


def encoder_name(given: Any) -> str:
    """What an `embeddings` option stands for. Empty if it is off."""
    if given is None or given is False or given == "":
        return ""
    if given is not True and not isinstance(given, str | os.PathLike):
        raise UsageError(f"embeddings must be True, False, or an encoder's name or folder, not {given!r}.")
    registry.require_extra("embeddings", "Embedding")
    return DEFAULT if given is True else str(Path(given).resolve()) if Path(given).is_dir() else os.fspath(given)


def encoder_identity(name: str) -> str:
    """What caches file an encoder's results under. A folder's files can be replaced, so their hash is part of it."""
    return f"{name} {_files(name)[2]}" if name and Path(name).is_dir() else name


def folder_digest(given: Any) -> str | None:
    """A hash of the files, if an `embeddings` option names a folder. They must be as this process read them."""
    name = encoder_name(given)
    if not name or not Path(name).is_dir():
        return None
    digest = _files(name)[2]
    if digest != _files.__wrapped__(name)[2]:
        raise UsageError(f"The encoder in {name} has changed since it was loaded. Restart Python to use the new one.")
    return digest


@functools.cache
def _folder(name: str) -> Path:
    registry.require_extra("embeddings", f"The encoder {name}")
    if Path(name).is_dir():
        return Path(name)
    if Path(name).is_absolute() or name.startswith("."):
        raise UsageError(f"There is no folder {name}, which should hold an encoder.")
    if folder := _hub_folder(name, _from_hub_cache):
        return folder
    say(f"mapgym: downloading the encoder {name}")
    if folder := _hub_folder(name, _from_hub):
        return folder
    raise DataError(
        f"Cannot get the encoder {name}: the hub has no public model of that name with the files. "
        f"An encoder needs {TOKENIZER}, and {' or '.join(MODELS)}."
    )


def _hub_folder(name: str, fetch: Callable[[str, str], Path | None]) -> Path | None:
    """What it cannot do without comes last, so that a download which broke off never passes for a whole one."""
    tokenizer = fetch(name, TOKENIZER)
    if tokenizer is None:
        return None
    fetch(name, POOLING)  # most encoders have none
    for file in MODELS:
        if model := fetch(name, file):
            weights = (str(PurePosixPath(file).parent / location) for location in _external_weights(model))
            return tokenizer.parent if all(fetch(name, each) for each in weights) else None
    return None


def _external_weights(model: Path) -> list[str]:
    """The files beside it in which a large model keeps its weights. Each tensor there has an entry "location"."""
    content = model.read_bytes()
    entries = re.finditer(rb"\x0a\x08location\x12([\x01-\x7f])", content)
    locations = {content[entry.end() : entry.end() + entry[1][0]].decode(errors="replace") for entry in entries}
    for location in locations:
        if PurePosixPath(location).is_absolute() or ".." in re.split(r"[/\\]", location):
            raise UsageError(f"{model} takes its weights from {location!r}, which is outside its folder.")
    return sorted(locations)


def _from_hub_cache(name: str, file: str) -> Path | None:
    import huggingface_hub

    try:
        return Path(huggingface_hub.hf_hub_download(name, file, revision=REVISIONS.get(name), local_files_only=True))
    except (OSError, ValueError):  # it is not there, or the name is none that the hub allows
        return None


def _from_hub(name: str, file: str) -> Path | None:
    """None if the hub has no such file."""
    import huggingface_hub

    try:
        return Path(huggingface_hub.hf_hub_download(name, file, revision=REVISIONS.get(name)))
    except Exception as error:  # the hub's client raises its own, and those of its HTTP library
        explanation = failures.explanation(error)
        response = failures.response_of(error)
        if explanation is None and response is not None and response.status_code in NO_SUCH_FILE:
            return None
        first_line = str(error).strip().partition("\n")[0][:200].rstrip(".")
        cause = explanation or first_line or type(error).__name__
        raise DataError(f"Cannot get {file} of the encoder {name}: {cause}.") from None


@functools.cache
def _files(name: str) -> tuple[Path, Path, str]:
    """The model, the tokenizer, and a hash of all that decides the vectors."""
    folder = _folder(name)
    model, tokenizer = next((folder / f for f in MODELS if (folder / f).is_file()), None), folder / "tokenizer.json"
    if model is None or not tokenizer.is_file():
        raise UsageError(f"{name} holds no encoder: it needs tokenizer.json, and {' or '.join(MODELS)}.")
    digest = hashlib.sha256(_pooling(folder).encode())
    for path in (tokenizer, model, *(model.parent / location for location in _external_weights(model))):
        if not path.is_file():
            raise UsageError(f"The encoder {name} keeps weights in {path}, which is not there.")
        with open(path, "rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return model, tokenizer, digest.hexdigest()


def _pooling(folder: Path) -> str:
    """A key of `POOLINGS`. sentence-transformers 6 saves the mode's name, and earlier versions a flag for each."""
    path = folder / POOLING
    if not path.is_file():
        return "mean"
    try:
        settings = json.loads(path.read_bytes())
        named = settings.get("pooling_mode")
        flagged = [key.removeprefix("pooling_mode_") for key in settings if key.startswith("pooling_mode_")]
        modes = [named] if isinstance(named, str) else named or [f for f in flagged if settings[f"pooling_mode_{f}"]]
        modes = [re.sub("_tokens?$", "", mode) for mode in modes] or ["mean"]
    except (ValueError, AttributeError, TypeError):
        raise UsageError(f"{path} is not a pooling setting of sentence-transformers.") from None
    if len(modes) > 1 or modes[0] not in POOLINGS:
        raise UsageError(
            f"{path} asks for the pooling {' and '.join(modes):.100}. Choose one of {', '.join(POOLINGS)}."
        )
    return modes[0]


@functools.lru_cache(maxsize=1)
def _session(name: str) -> tuple[Any, Any, str]:
    import onnxruntime
    import tokenizers

    model, path, _ = _files(name)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0").partition(",")[0] or 0)
    try:
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        truncation = {"max_length": LONGEST, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
        settings = json.loads(path.read_bytes()) | {"truncation": truncation, "padding": None}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(settings))
        tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # as version 1 needs
    except Exception as error:
        raise UsageError(f"Cannot load the encoder {name}: {error!s:.200}") from None
    return session, tokenizer, _pooling(path.parent)


def _encode(name: str, texts: list[str]) -> np.ndarray:
    session, tokenizer, pooling = _session(name)
    parts = []
    for start in track(range(0, len(texts), BATCH), "Embedding", least=30):
        tokens = [each.ids for each in tokenizer.encode_batch(texts[start : start + BATCH])]
        lengths = np.array(list(map(len, tokens)))
        mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
        ids = np.zeros_like(mask)
        ids[mask > 0] = np.concatenate(tokens)
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        try:
            output = session.run(None, {each.name: offered[each.name] for each in session.get_inputs()})[0]
        except Exception as error:
            raise UsageError(f"The encoder {name} does not take tokens as BERT does: {error!s:.200}") from None
        if output.ndim == 3:
            output = POOLINGS[pooling](output, mask)
        parts.append(_unit(output).astype(np.float16))
    return np.concatenate(parts)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _prefix(name: str) -> str:
    """The e5 encoders were trained with one before every text. This is theirs for comparing texts of one kind."""
    config = _folder(name) / CONFIG
    origin = (
        re.search(r'"_name_or_path"\s*:\s*"([^"]*)"', config.read_text("utf-8", "replace"))
        if config.is_file()
        else None
    )
    names = [Path(name).name, *([Path(origin[1]).name] if origin else [])]
    return "query: " if any(re.search(r"(?i)(?<![a-z0-9])e5(?![a-z0-9])", each) for each in names) else ""


def embed(name: str, texts: Sequence[str]) -> np.ndarray:
    """A unit row for each text, or a zero one for an empty text.

    What the texts share is mostly taken away, which puts the cosines of different encoders on about the same scale.
    """
    distinct = sorted(set(texts) - {""}, key=lambda text: (len(text), text))
    if not distinct:
        return np.zeros((len(texts), 1), np.float32)
    prefix = _prefix(name)
    prefixed = [prefix + text for text in distinct]
    inputs, code = [_files(name)[2], prefixed], ("learning/embeddings.py",)
    vectors = cached("embeddings", inputs, lambda: _encode(name, prefixed), code).astype(np.float32)
    vectors = np.vstack([_unit(vectors - vectors.sum(axis=0) / (len(vectors) + 5)), np.zeros_like(vectors[:1])])
    row = {text: number for number, text in enumerate(distinct)}
    return vectors[[row.get(text, -1) for text in texts]]


def cosines(left: np.ndarray, right: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    chunks = (pairs[start : start + 20_000] for start in range(0, len(pairs), 20_000))
    return np.concatenate([np.empty(0), *((left[c[:, 0]] * right[c[:, 1]]).sum(axis=1) for c in chunks)])


def closest(left: np.ndarray, right: np.ndarray, count: int) -> np.ndarray:
    """Pairs (i, j) that join each row of `left` to its `count` nearest rows of `right`. All pairs are compared."""
    count, step, found = min(count, len(right)), max(2**24 // max(len(right), 1), 1), [np.empty((0, 2), np.int64)]
    for start in range(0, len(left) if count else 0, step):
        best = np.argpartition(left[start : start + step] @ right.T, -count, axis=1)[:, -count:]
        found.append(np.column_stack([np.repeat(start + np.arange(len(best)), count), best.ravel()]))
    return np.concatenate(found)
