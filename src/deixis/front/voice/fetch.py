"""Speech models, from the hub or a folder. Whisper is converted for CTranslate2 once, without PyTorch."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from deixis.errors import DeixisError
from deixis.models.convert import save_int8
from deixis.paths import cache_dir

FORMAT = 1  # part of a converted folder's name
WEIGHTS, CONVERTED, TOKENIZER, FEATURES = "model.safetensors", "model.bin", "tokenizer.json", "preprocessor_config.json"
ORIGINAL = (WEIGHTS, TOKENIZER, FEATURES, "config.json", "generation_config.json")
PIPER_VOICES = "rhasspy/piper-voices"


def whisper_folder(model: str) -> Path:
    """A folder that CTranslate2 can load. `model` is a whole path, or a name on the hub."""
    source, identity = Path(model), model
    if source.is_absolute():
        if (source / CONVERTED).is_file():
            return _holding(source, TOKENIZER)
        stat = (_holding(source, *ORIGINAL) / WEIGHTS).stat()
        identity = f"{source} {stat.st_size} {stat.st_mtime_ns}"
    target = cache_dir() / "whisper" / f"{source.name}-{FORMAT}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    if target.is_dir():
        return target
    if not source.is_absolute():
        source = _download(model, (*ORIGINAL, CONVERTED, "vocabulary.*"), (CONVERTED, WEIGHTS), TOKENIZER)
        if (source / CONVERTED).is_file():
            return _holding(source, TOKENIZER)
    print(f"Preparing the speech model, once: {model}", file=sys.stderr)
    # Converting takes several times the model's size in memory, which a child process gives back.
    command = [sys.executable, "-P", "-m", __name__, str(_holding(source, *ORIGINAL)), str(target)]
    child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if child.returncode:
        raise DeixisError(child.stdout.strip() or f"preparing {model} failed: memory may be short")
    return target


def piper_voice(voice: str) -> Path:
    """The .onnx file of a whole path, or of a name such as "en_US-ljspeech-medium"."""
    file = Path(voice)
    if not file.is_absolute():
        if not (parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", voice)):
            raise DeixisError(f"{voice} is neither a .onnx file nor a Piper voice such as en_US-ljspeech-medium")
        name = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}/{voice}.onnx"
        file = _download(PIPER_VOICES, (name, f"{name}.json"), (name,), f"{name}.json") / name
    return _holding(file.parent, file.name, f"{file.name}.json") / file.name


def _holding(folder: Path, *names: str) -> Path:
    for name in names:
        if not (folder / name).is_file():
            raise DeixisError(f"the speech model is incomplete: {folder / name} is missing")
    return folder


def _download(repository: str, wanted: tuple[str, ...], weights: tuple[str, ...], companion: str) -> Path:
    """The hub's folder for these files. With any of `weights` and their companion there, the network is not used."""
    import huggingface_hub as hub

    hub.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        for name in weights:
            if isinstance(known := hub.try_to_load_from_cache(repository, name), str):
                folder = Path(known).parents[name.count("/")]
                if all((folder / one).is_file() for one in (ORIGINAL if name == WEIGHTS else (companion,))):
                    return folder
        print(f"Fetching a speech model, once: {repository}", file=sys.stderr)
        return Path(hub.snapshot_download(repository, allow_patterns=list(wanted)))
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        raise DeixisError(
            f"cannot download {repository} ({type(error).__name__}): check its name and the network, "
            "or give a local copy under [voice] in the config"
        ) from error


def convert(source: Path, target: Path) -> None:
    """Write the model to `target` in int8, whole or not at all."""
    from safetensors.numpy import load_file

    shape, generation, tokenizer = (
        json.loads((source / name).read_bytes()) for name in ("config.json", "generation_config.json", TOKENIZER)
    )
    spec = _spec(shape, {name: array.astype("f4", copy=False) for name, array in load_file(source / WEIGHTS).items()})
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    timestamps = [f"<|{step * 0.02:.2f}|>" for step in range(shape["vocab_size"] - len(ids))]
    spec.register_vocabulary([*sorted(ids, key=ids.__getitem__), *timestamps])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    save_int8(spec, target, {name: (source / name).read_bytes() for name in (TOKENIZER, FEATURES)})


def _spec(shape: dict[str, Any], weights: dict[str, Any]) -> Any:
    from ctranslate2.specs import WhisperSpec

    def linear(spec: Any, *names: str) -> None:
        rows = [weights[f"{name}.weight"] for name in names]
        biases = [weights.get(f"{name}.bias", np.zeros(len(rows[0]), "f4")) for name in names]  # keys have none
        spec.weight, spec.bias = np.concatenate(rows), np.concatenate(biases)

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(spec: Any, name: str, *fused: str) -> None:
        for layer, parts in zip(spec.linear, (*fused, "out"), strict=True):
            linear(layer, *(f"{name}.{part}_proj" for part in parts.split()))
        norm(spec.layer_norm, f"{name}_layer_norm")

    sides = ("encoder", "decoder")
    model = WhisperSpec(*(shape[f"{side}_{count}"] for side in sides for count in ("layers", "attention_heads")))
    for side in sides:
        stack = getattr(model, side)
        stack.position_encodings.encodings = weights[f"model.{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"model.{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            at = f"model.{side}.layers.{number}"
            attention(layer.self_attention, f"{at}.self_attn", "q k v")
            if side == "decoder":
                attention(layer.attention, f"{at}.encoder_attn", "q", "k v")
            linear(layer.ffn.linear_0, f"{at}.fc1")
            linear(layer.ffn.linear_1, f"{at}.fc2")
            norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
    linear(model.encoder.conv1, "model.encoder.conv1")
    linear(model.encoder.conv2, "model.encoder.conv2")
    model.decoder.embeddings.weight = model.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]
    return model


if __name__ == "__main__":
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except OSError as failure:
        print(f"preparing the speech model failed: {failure}")
        sys.exit(1)
    except Exception as failure:  # whatever another kind of model, or half a file, makes the readers raise
        print(f"{sys.argv[1]} is damaged, or is not a Whisper model ({type(failure).__name__})")
        sys.exit(1)
