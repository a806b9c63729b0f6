"""A tiny Llama with random weights, for tests that should need no download."""

import json
import struct
from pathlib import Path

import numpy as np

SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TEMPLATE = (
    "{% for message in messages %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CONFIG = {
    "model_type": "llama",
    "vocab_size": 256 + len(SPECIAL_TOKENS),
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 16384,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500.0,
    "tie_word_embeddings": True,
}


def write_tiny_llama(folder, *, dtype="BF16", shards=1, **settings):
    """Write a model and return its folder. `settings` replace entries of its config.json.

    Its tokens are the 256 bytes, by value, and then SPECIAL_TOKENS.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    config = CONFIG | settings
    _write_json(folder / "config.json", config)
    _write_json(folder / "tokenizer.json", _byte_tokenizer())
    _write_json(
        folder / "tokenizer_config.json", {"chat_template": TEMPLATE, "eos_token": "<|im_end|>"}
    )
    tensors = tiny_tensors(config)
    if shards == 1:
        write_safetensors(folder / "model.safetensors", tensors, dtype)
        return folder
    homes = {name: f"model-{i % shards}.safetensors" for i, name in enumerate(tensors)}
    for file in set(homes.values()):
        shard = {name: tensors[name] for name in tensors if homes[name] == file}
        write_safetensors(folder / file, shard, dtype)
    _write_json(folder / "model.safetensors.index.json", {"weight_map": homes})
    return folder


def tiny_tensors(config):
    """Always the same for one config, and exact in every supported number format."""
    width, inner, heads = (
        config[key] for key in ("hidden_size", "intermediate_size", "num_attention_heads")
    )
    head = config.get("head_dim") or width // heads
    key_rows = config["num_key_value_heads"] * head
    layer = {
        "input_layernorm": (width,),
        "self_attn.q_proj": (heads * head, width),
        "self_attn.k_proj": (key_rows, width),
        "self_attn.v_proj": (key_rows, width),
        "self_attn.o_proj": (width, heads * head),
        "post_attention_layernorm": (width,),
        "mlp.gate_proj": (inner, width),
        "mlp.up_proj": (inner, width),
        "mlp.down_proj": (width, inner),
    }
    shapes = {"model.embed_tokens": (config["vocab_size"], width), "model.norm": (width,)}
    for number in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{number}.{name}": shape for name, shape in layer.items()}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = (config["vocab_size"], width)
    generator = np.random.default_rng(0)
    return {
        f"{name}.weight": generator.integers(-32, 33, shape) / 64 + (len(shape) == 1)
        for name, shape in shapes.items()
    }


def write_safetensors(path, tensors, dtype):
    # By hand, as the safetensors package cannot write bfloat16 from NumPy.
    header, data = {}, b""
    for name, values in tensors.items():
        if dtype == "BF16":
            raw = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        else:
            raw = values.astype({"F16": "<f2", "F32": "<f4", "I8": "i1"}[dtype]).tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": offsets}
        data += raw
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def _byte_tokenizer():
    # GPT-2's alphabet: a printable byte stands for itself, and the rest follow from 256.
    printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
    others = [byte for byte in range(256) if byte not in printable]
    vocab = {chr(b if b in printable else 256 + others.index(b)): b for b in range(256)}
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
        "use_regex": True,
    }
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": 256 + i, "content": token, "special": True, **flags}
            for i, token in enumerate(SPECIAL_TOKENS)
        ],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    }


def _write_json(path, value):
    path.write_text(json.dumps(value), encoding="utf-8")
