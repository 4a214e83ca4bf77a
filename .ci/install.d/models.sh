#!/usr/bin/env bash
# Ollama, llama-server and SmolLM2 as GGUF files. Sizes may be given as arguments: 135M (the tests'), 360M, 1.7B.
set -euo pipefail
tools="${DEIXIS_TEST_TOOLS:-$HOME/.cache/deixis-test-tools}"
python="$PWD/.venv/bin/python"
mkdir -p "$tools/gguf"

# Two environments: in a shared one, Ollama loads llama.cpp's libggml and crashes.
[ -x "$tools/ollama/bin/ollama" ] || micromamba create -q -y -p "$tools/ollama" -c conda-forge 'ollama=*=cpu*'
[ -x "$tools/llama/bin/llama-server" ] || micromamba create -q -y -p "$tools/llama" -c conda-forge 'llama.cpp=*=cpu*'

# Ollama converts safetensors to GGUF without PyTorch; llama.cpp quantizes the result.
convert() (
    size="$1" ollama="$tools/ollama/bin/ollama"
    scratch="$(mktemp -d)"
    port="$("$python" -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')"
    export OLLAMA_HOST="127.0.0.1:$port" OLLAMA_NO_CLOUD=1 OLLAMA_MODELS="$scratch/models"
    HOME="$scratch" "$ollama" serve >"$scratch/log" 2>&1 &
    server=$!
    trap 'kill "$server"; rm -rf "$scratch"' EXIT
    cd "$scratch"
    "$python" - "HuggingFaceTB/SmolLM2-$size-Instruct" <<'PYTHON'
import sys
from huggingface_hub import snapshot_download

wanted = ["config.json", "generation_config.json", "tokenizer*.json", "special_tokens_map.json", "model.safetensors"]
snapshot_download(sys.argv[1], local_dir="hf", allow_patterns=wanted)
PYTHON
    for _ in $(seq 100); do "$ollama" list >/dev/null 2>&1 && break; sleep 0.2; done
    echo 'FROM ./hf' >Modelfile
    "$ollama" create smol -f Modelfile 2>>log || { cat log; exit 1; }
    # The converter writes the pre-tokenizer as "default".
    "$tools/llama/bin/llama-quantize" --override-kv tokenizer.ggml.pre=str:smollm \
        "$("$ollama" show smol --modelfile | sed -n 's/^FROM //p')" q8.gguf Q8_0 >>log 2>&1 || { cat log; exit 1; }
    mv q8.gguf "$tools/gguf/smollm2-$size.gguf"
)

for size in "${@:-135M}"; do
    [ -f "$tools/gguf/smollm2-$size.gguf" ] || convert "$size"
done
