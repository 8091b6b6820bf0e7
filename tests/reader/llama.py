"""Serves a real chat model, far too small to judge, with llama.cpp or Ollama."""

import json
import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import gguf
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from deploy.tools import tool

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "local-key"


@contextmanager
def llama_server(weights):
    command = [tool("llama-server"), "-m", weights, "--host", "127.0.0.1", "--port", "0"]
    command += ["--api-key", KEY, "--ctx-size", "2048", "--parallel", "1", "--threads", "1"]
    with _serving(command, weights.with_name("llama.log"), r"listening on (http\S+)\n") as address:
        yield SimpleNamespace(url=f"{address}/v1", model=MODEL)


@contextmanager
def ollama_server(weights, context):
    """It keeps everything beside the weights, and calls nothing outside."""
    folder, ollama = weights.parent, tool("ollama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "OLLAMA_HOST": host}
    env |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": str(context)}
    (folder / "Modelfile").write_text(f"FROM {weights}\nPARAMETER num_thread 1\n")
    with _serving([ollama, "serve"], folder / "ollama.log", r"Listening on (\S+)", env):
        subprocess.run([ollama, "create", "small"], cwd=folder, env=env, check=True)
        yield SimpleNamespace(url=f"http://{host}/v1", model="small")


@contextmanager
def _serving(command, log, ready, env=None):
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=env)
    try:
        while not (found := re.search(ready, log.read_text(errors="replace"))):
            assert process.poll() is None, log.read_text(errors="replace")
            time.sleep(0.1)
        yield found[1]
    finally:
        process.terminate()  # Ollama then ends its own children
        process.wait()


def convert(path):
    """llama.cpp reads only its own format, and its package has no converter."""
    source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    config, words, chat = (
        json.loads((source / f"{name}.json").read_text("utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(path, "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokens = sorted(words["model"]["vocab"], key=words["model"]["vocab"].get)
    special = {token["content"] for token in words["added_tokens"]}
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([kinds.CONTROL if token in special else kinds.NORMAL for token in tokens])
    out.add_token_merges(words["model"]["merges"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(source / "model.safetensors").items():
        values, kind = tensor.float().numpy(), None
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves each head's halves
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        if values.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            values = gguf.quantize(values, kind)
        out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), values, raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
