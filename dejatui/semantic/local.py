"""Vectors from an ONNX model in this process. Only `fetch` can touch the network."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np

from dejatui.errors import DejatuiError
from dejatui.text.labels import home_label
from dejatui.text.sanitise import one_line

WeightedWords: TypeAlias = Sequence[tuple[str, float]]

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
"""The quantised one is three times as quick, and ranks as well."""
_MOST_TOKENS = 384
_MOST_THREADS = 8
_REMEMBERED_TEXTS = 64
_NEEDS_EXTRA = (
    "To run a model itself, dejatui needs its `semantic` extra, as in pipx install '.[semantic]'. "
    "Or name a server such as Ollama in DEJA_EMBED_URL."
)


def holds_model(folder: str) -> bool:
    return bool(folder and _weights_in(folder)) and os.path.isfile(os.path.join(folder, _TOKENIZER))


def fetch(model: str, tell: Callable[[str], None]) -> str:
    """The folder with a model's files. Those of one on Hugging Face are downloaded, unless they are here."""
    if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
        raise DejatuiError(_NEEDS_EXTRA)
    if os.path.isabs(model):
        if not holds_model(model):
            raise DejatuiError(f"{home_label(model)} is not a folder with {_TOKENIZER} and model.onnx.")
        return model
    if model.count("/") != 1:
        raise DejatuiError(
            f"{one_line(model)} is neither a folder nor OWNER/NAME on Hugging Face. "
            "If a server has it, give the server's address in --url or DEJA_EMBED_URL."
        )
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        cached = try_to_load_from_cache(model, _TOKENIZER)
        if isinstance(cached, str) and holds_model(os.path.dirname(cached)):
            return os.path.dirname(cached)
        tell(f"Downloading {one_line(model)} from Hugging Face.")
        folder = os.path.dirname(hf_hub_download(model, _TOKENIZER))
        for name in _WEIGHTS:
            try:
                hf_hub_download(model, name, revision=os.path.basename(folder))
                return folder
            except RemoteEntryNotFoundError:
                continue
    except Exception as error:  # The hub's errors share no base with those of its HTTP client.
        raise DejatuiError(
            f"{one_line(model)} could not be downloaded ({type(error).__name__}). "
            "Check the name and the network, or give --model a folder that holds it."
        ) from None
    raise DejatuiError(f"{one_line(model)} has no ONNX weights.")


class LocalModel:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        if not holds_model(folder):
            raise DejatuiError(f"The model is gone from {home_label(folder)}. Run `dejatui embed`.")
        # Its official builds report to their maker unless this is set before the import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime  # type: ignore[import-untyped]
            import tokenizers
        except ImportError:
            raise DejatuiError(_NEEDS_EXTRA) from None

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            tokenizer = tokenizers.Tokenizer.from_file(os.path.join(folder, _TOKENIZER))
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                _weights_in(folder), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Each of the runtime's errors derives from `Exception` alone.
            raise self._unusable(error) from None
        self._inputs = [one.name for one in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        # Paging and refreshing look at the same few passages again.
        self._remembered = lru_cache(_REMEMBERED_TEXTS)(self._token_vectors)

    def embed(self, texts: Sequence[str]) -> list[Any]:
        """A text at a time: no work goes on padding, and no vector depends on the others in its batch."""
        ids = (tuple(self._tokenizer.encode(text).ids) for text in texts)
        return [tokens.mean(axis=0) for tokens in self._threads.map(self._token_vectors, ids)]

    def fits(self, words: WeightedWords, passages: Sequence[str]) -> list[float]:
        """For each passage, how near each word comes to some word in it, as a weighted mean.

        One vector blurs a passage that touches on several things, and this does not.
        """
        frame = self._tokenizer.encode("").ids
        ids, weights = frame[:1], [0.0] * len(frame[:1])
        for word, weight in words:
            own = self._tokenizer.encode(word, add_special_tokens=False).ids[: _MOST_TOKENS - len(ids) - 1]
            ids += own
            weights += [weight / max(len(own), 1)] * len(own)
        texts = [(*ids, *frame[1:]), *(tuple(self._tokenizer.encode(one).ids) for one in passages)]
        query, *others = (
            tokens / np.maximum(np.linalg.norm(tokens, axis=1, keepdims=True), 1e-12)
            for tokens in self._threads.map(self._remembered, texts)
        )
        shares = np.array(weights) / (sum(weights) or 1)
        return [float(np.einsum("qd,td->qt", query[: len(ids)], one).max(axis=1) @ shares) for one in others]

    def _token_vectors(self, tokens: tuple[int, ...]) -> Any:
        ids = np.array([tokens], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            [[output]] = self._session.run([self._output], {name: known[name] for name in self._inputs})
            return output.reshape(len(tokens), output.shape[-1])
        except Exception as error:
            raise self._unusable(error) from None

    def _unusable(self, error: Exception) -> DejatuiError:
        return DejatuiError(f"The model in {home_label(self._folder)} does not run ({type(error).__name__}).")


@lru_cache(maxsize=1)
def local_model(folder: str) -> LocalModel:
    return LocalModel(folder)


def _weights_in(folder: str) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in _WEIGHTS)), None)
