"""The local model's six encoder layers as an ONNX graph with 8-bit weights, built once from the publisher's file.

It takes one text's word and position vectors, so it needs no padding or mask, and a text's vector never depends on
what was embedded beside it. The test with reference vectors holds it to the publisher's own implementation.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from backstory.core.embedding.weights import Weights

LAYERS, HEADS, WIDTH = 6, 12, 384
_LARGEST_WEIGHT = 63  # one bit is spare, or sums would overflow on x86 processors without VNNI
_RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu")


def build_graph(weights: Weights) -> bytes:
    graph = _Graph(weights)
    token_type = weights.get("embeddings.token_type_embeddings.weight")[0]
    state = graph.add_and_normalise("embeddings", "tokens", graph.constant(token_type))
    for number in range(LAYERS):
        layer = f"encoder.layer.{number}"
        # The text's vector is its first token's, so the last layer works out no other.
        asking = graph.first_token(state) if number == LAYERS - 1 else state
        inputs = {"query": asking, "key": state, "value": state}
        projected = [graph.dense(f"{layer}.attention.self.{role}", source) for role, source in inputs.items()]
        attended = graph.node("MultiHeadAttention", *projected, num_heads=HEADS)
        mixed = graph.dense(f"{layer}.attention.output.dense", attended)
        state = graph.add_and_normalise(f"{layer}.attention.output", mixed, asking)
        wide = graph.node("Gelu", graph.dense(f"{layer}.intermediate.dense", state))
        state = graph.add_and_normalise(f"{layer}.output", graph.dense(f"{layer}.output.dense", wide), state)
    return graph.serialised(state)


class _Graph:
    """A graph that is being built. Each method adds nodes and returns the name of their output."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._channel_ranges: dict[str, NDArray[np.float32]] = {}

    def constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def first_token(self, state: str) -> str:
        return self.node("Gather", state, self.constant(np.array([0], np.int64)), axis=1)

    def add_and_normalise(self, block: str, one: str, other: str) -> str:
        scale, shift = (self._weights.get(f"{block}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self.node("Add", one, other)
        output = self.node("LayerNormalization", total, self.constant(scale), self.constant(shift), epsilon=1e-12)
        self._channel_ranges[output] = 3 * np.abs(scale) + np.abs(shift)
        return output

    def dense(self, name: str, source: str) -> str:
        """A linear layer with 8-bit weights, scaled row by row."""
        matrix, bias = self._weights.get(f"{name}.weight"), self._weights.get(f"{name}.bias")
        if source in self._channel_ranges:
            ranges = self._channel_ranges[source]
            # A few channels are far larger than the rest and would use up the 8 bits: move their size into the weights.
            source, matrix = self.node("Mul", source, self.constant(1 / ranges)), matrix * ranges
        steps = (np.abs(matrix).max(axis=1) / _LARGEST_WEIGHT).astype(np.float32)
        whole = np.round(matrix.T / steps).astype(np.int8)
        inputs = (source, self.constant(whole), self.constant(steps), "", self.constant(bias))
        return self.node("DynamicQuantizeMatMul", *inputs)

    def serialised(self, output: str) -> bytes:
        tokens = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "length", WIDTH])
        vector = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, 1, WIDTH])
        graph = helper.make_graph(self._nodes, "encoder", [tokens], [vector], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model: bytes = helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
        return model
