"""Fetch the base encoder once, merge our tuning into it, and write it in CTranslate2's int8 form."""

import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from deixis.errors import DeixisError
from deixis.models.pieces import trimmed
from deixis.packs.grains import factors

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"  # the delta only fits these weights
WEIGHTS, TOKENIZER = "model.safetensors", "sentencepiece.bpe.model"
LAYERS, HEAD, LONGEST = 12, 32, 128  # a head is so many units wide
# The linear layers that make each part's units, by the one that reads them.
PARTS = {
    "attention.output.dense": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "output.dense": ("intermediate.dense",),
}


def fetch(name: str) -> Path:
    """One file of the base model, from DEIXIS_ENCODER_DIR, the hub's cache or the hub."""
    if folder := os.environ.get("DEIXIS_ENCODER_DIR"):
        if not (path := Path(folder).expanduser() / name).is_file():
            raise DeixisError(f"DEIXIS_ENCODER_DIR: {path} is missing; copy it there from {BASE}")
        return path
    import huggingface_hub as hub

    if isinstance(known := hub.try_to_load_from_cache(BASE, name, revision=REVISION), str):
        return Path(known)
    if name == WEIGHTS:
        print(f"Fetching the encoder, once: {BASE} (470 MB)", file=sys.stderr)
    hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        return Path(hub.hf_hub_download(BASE, name, revision=REVISION))
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        raise DeixisError(
            f"cannot download the encoder {BASE} ({type(error).__name__}): check the network, "
            f"or set DEIXIS_ENCODER_DIR to a folder that holds {WEIGHTS} and {TOKENIZER}"
        ) from error


def convert(target: Path, delta: Path | None = None, slim: Path | None = None) -> None:
    """Write the model to `target`, whole or not at all."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    tokenizer, source = fetch(TOKENIZER), fetch(WEIGHTS)
    try:
        weights = load_file(source)
    except SafetensorError as error:
        raise DeixisError(f"{source} is damaged: delete it, and it will be fetched again") from error
    if delta:
        with np.load(delta) as saved:
            tuned = factors(saved)
        for name in (key.removesuffix(".up") for key in tuned if key.endswith(".up")):
            weights[name] = weights[name] + tuned[f"{name}.up"] @ tuned[f"{name}.down"]
    if slim:
        with np.load(slim) as saved:
            weights = {name: weights[name] for name in weights if name.startswith("embed")} | thinned(weights, saved)
    pieces, kept = trimmed(tokenizer.read_bytes())
    rows = [0, *(number + 1 for number in kept)]  # the model's ids are the tokenizer's plus one
    weights["embeddings.word_embeddings.weight"] = weights["embeddings.word_embeddings.weight"][rows]
    save_int8(_spec(weights), target, {TOKENIZER: pieces})


def thinned(weights: Mapping[str, Any], slim: Mapping[str, Any]) -> dict[str, Any]:
    """The slim encoder's layers. Its file names the units kept in each part, and has their matrices' changes in whole
    grains, and new biases and norms.
    """
    thin = {name: slim[name].astype("f4") for name in slim if name.endswith((".bias", "LayerNorm.weight"))}
    for at in _layers(slim):
        for outlet, inlets in PARTS.items():
            kept = slim[f"{at}.{outlet}.kept"]
            for part in (outlet, *inlets):
                name = f"{at}.{part}.weight"
                thin[name] = weights[name].take(kept, axis=int(part == outlet)) + slim["grain"] * slim[name]
    return thin


def _layers(weights: Mapping[str, Any]) -> list[str]:
    return [at for at in (f"encoder.layer.{layer}" for layer in range(LAYERS)) if f"{at}.output.dense.bias" in weights]


def save_int8(spec: Any, target: Path, beside: dict[str, bytes]) -> None:
    """Write a CTranslate2 model and the files that go with it, whole or not at all."""
    spec.validate()
    spec.optimize(quantization="int8")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        (staged := Path(scratch) / "model").mkdir()
        spec.save(str(staged))
        for name, content in beside.items():
            (staged / name).write_bytes(content)
        try:
            staged.rename(target)
        except OSError:
            if not target.is_dir():  # otherwise another process finished first
                raise


def _spec(weights: dict[str, Any]) -> Any:
    from ctranslate2 import specs

    def linear(spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    layers = _layers(weights)
    heads = len(weights[f"{layers[0]}.attention.self.query.bias"]) // HEAD
    encoder = specs.TransformerEncoderSpec(
        len(layers), heads, pre_norm=False, activation=specs.Activation.GELU, layernorm_embedding=True, head_dim=HEAD
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = words = weights["embeddings.word_embeddings.weight"]
    # There is only ever one segment, so its embedding is folded into the positions.
    segment = weights["embeddings.token_type_embeddings.weight"][0]
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"][:LONGEST] + segment
    norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
    for at, layer in zip(layers, encoder.layer, strict=True):
        linear(layer.self_attention.linear[0], *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(layer.self_attention.linear[1], f"{at}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{at}.attention.output.LayerNorm")
        linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output.LayerNorm")
    model = specs.TransformerEncoderModelSpec(encoder)
    model.register_vocabulary([str(number) for number in range(len(words))])  # it is only ever given ids
    model.config.layer_norm_epsilon = 1e-12
    return model


if __name__ == "__main__":
    try:
        convert(*map(Path, sys.argv[1:]))
    except (DeixisError, OSError) as failure:
        print(failure)
        sys.exit(1)
