"""SmolLM2 (bf16 safetensors) to Q8_0 GGUF. Needs only `gguf`. Usage: to_gguf.py DIR OUT"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

src = Path(sys.argv[1])
cfg, tok, tcfg = (json.loads((src / f"{n}.json").read_text()) for n in ("config", "tokenizer", "tokenizer_config"))
heads, kv_heads = cfg["num_attention_heads"], cfg["num_key_value_heads"]
w = gguf.GGUFWriter(sys.argv[2], "llama")
w.add_name(src.name)
w.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
w.add_block_count(cfg["num_hidden_layers"])
w.add_context_length(cfg["max_position_embeddings"])
w.add_embedding_length(cfg["hidden_size"])
w.add_feed_forward_length(cfg["intermediate_size"])
w.add_head_count(heads)
w.add_head_count_kv(kv_heads)
w.add_rope_freq_base(cfg["rope_theta"])
w.add_rope_dimension_count(cfg["hidden_size"] // heads)
w.add_layer_norm_rms_eps(cfg["rms_norm_eps"])
vocab = sorted(tok["model"]["vocab"], key=tok["model"]["vocab"].get)
special = {t["content"] for t in tok["added_tokens"] if t["special"]}
w.add_tokenizer_model("gpt2")
w.add_tokenizer_pre("smollm")
w.add_token_list(vocab)
w.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocab])
w.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tok["model"]["merges"]])
w.add_bos_token_id(cfg["bos_token_id"])
w.add_eos_token_id(cfg["eos_token_id"])
w.add_add_bos_token(False)
w.add_chat_template(tcfg["chat_template"])
raw = (src / "model.safetensors").read_bytes()
n = int.from_bytes(raw[:8], "little")
index = json.loads(raw[8 : 8 + n])
index.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, cfg["num_hidden_layers"])
for name, t in index.items():
    assert t["dtype"] == "BF16"
    a, b = (8 + n + o for o in t["data_offsets"])
    x = (np.frombuffer(raw[a:b], "<u2").astype("<u4") << 16).view("<f4").reshape(t["shape"])
    h = heads if "q_proj" in name else kv_heads if "k_proj" in name else 0
    if h:  # llama.cpp interleaves the rotary halves
        x = x.reshape(h, 2, -1, x.shape[1]).swapaxes(1, 2).reshape(x.shape)
    out = names.get_name(name, try_suffixes=(".weight",))
    if x.ndim == 1:
        w.add_tensor(out, x)
    else:
        q8 = gguf.GGMLQuantizationType.Q8_0
        w.add_tensor(out, gguf.quants.quantize(x, q8), raw_dtype=q8)
w.write_header_to_file()
w.write_kv_data_to_file()
w.write_tensors_to_file()
w.close()
