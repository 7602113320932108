"""Builds an ONNX cross-encoder for the tests: build_cross_encoder.py FOLDER.

cross-encoder/ms-marco-MiniLM-L6-v2 has the built-in embedder's architecture. This puts its weights
into the embedder's graph and adds the pooler and classifier, so that no PyTorch is needed.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

GRAPH = "Xenova/all-MiniLM-L6-v2"
GRAPH_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def main(folder: Path) -> None:
    model = onnx.load(hf_hub_download(GRAPH, "onnx/model.onnx", revision=GRAPH_REVISION))
    weights = load_file(hf_hub_download(RERANKER, "model.safetensors"))
    graph = model.graph

    # The export left matrices nameless and transposed; the node that uses one names it.
    users = {node.input[1]: node.name for node in graph.node if node.op_type == "MatMul"}
    for tensor in graph.initializer:
        if tensor.name in users:
            layer = users[tensor.name].removesuffix("/MatMul").replace("/", ".")
            values = weights[f"bert{layer}.weight"].T
        elif tensor.name.endswith("position_ids"):
            continue
        else:
            values = weights[f"bert.{tensor.name}"]
        tensor.CopyFrom(numpy_helper.from_array(np.ascontiguousarray(values), tensor.name))

    pooler = ["bert.pooler.dense.weight", "bert.pooler.dense.bias"]
    classifier = ["classifier.weight", "classifier.bias"]
    graph.initializer.extend(numpy_helper.from_array(weights[n], n) for n in pooler + classifier)
    graph.initializer.append(numpy_helper.from_array(np.array(0, dtype=np.int64), "first"))
    graph.node.extend(
        [
            helper.make_node("Gather", ["last_hidden_state", "first"], ["cls"], axis=1),
            helper.make_node("Gemm", ["cls", *pooler], ["dense"], transB=1),
            helper.make_node("Tanh", ["dense"], ["pooled"]),
            helper.make_node("Gemm", ["pooled", *classifier], ["logits"], transB=1),
        ]
    )
    logits = helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, ["batch_size", 1])
    graph.output[0].CopyFrom(logits)

    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    for name in ("tokenizer.json", "config.json"):
        shutil.copyfile(hf_hub_download(RERANKER, name), folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
