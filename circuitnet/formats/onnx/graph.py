"""An ONNX graph under construction, in which each operator is a call that returns its result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from circuitnet.model.values import Array
from circuitnet.system.extras import require

if TYPE_CHECKING:
    import onnx
else:
    onnx = require("onnx", "writing ONNX")

# The first set of operators with BitwiseAnd, and the file format of its day.
_OPSET, _IR_VERSION = 18, 8


class Graph:
    """No tensor that it names has one of the `taken` names."""

    def __init__(self, taken: Iterable[str] = (), outer: Graph | None = None) -> None:
        self._taken: set[str] = outer._taken if outer else set(taken)
        self._numbers: Iterator[int] = outer._numbers if outer else count()
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._known: dict[tuple[object, ...], str] = {}

    def fresh(self, stem: str) -> str:
        return next(name for n in self._numbers if (name := f"{stem}_{n}") not in self._taken)

    def __call__(
        self, operator: str, *inputs: str | Array, out: str = "", **attributes: Any
    ) -> str:
        """Add an operator. An array among its inputs is a constant."""
        out = out or self.fresh(operator.lower())
        names = [self.constant(x) if isinstance(x, np.ndarray) else x for x in inputs]
        self._nodes.append(onnx.helper.make_node(operator, names, [out], **attributes))
        return out

    def constant(self, values: Array, stem: str = "constant") -> str:
        key = (values.dtype, values.shape, values.tobytes())
        if key not in self._known:
            self._known[key] = name = self.fresh(stem)
            self._constants.append(onnx.numpy_helper.from_array(values, name))
        return self._known[key]

    def cast(self, tensor: str, dtype: Any, out: str = "") -> str:
        return self(
            "Cast", tensor, out=out, to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        )

    def finished(self, name: str, inputs: Sequence[Any], outputs: Sequence[Any]) -> Any:
        return onnx.helper.make_graph(self._nodes, name, inputs, outputs, self._constants)


def declared(name: str, dtype: Any, shape: Sequence[int | str]) -> Any:
    """An input or output of a graph."""
    return onnx.helper.make_tensor_value_info(
        name, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def file_of(graph: Any) -> bytes:
    opsets = [onnx.helper.make_opsetid("", _OPSET)]
    model = onnx.helper.make_model(
        graph, producer_name="circuitnet", opset_imports=opsets, ir_version=_IR_VERSION
    )
    return bytes(model.SerializeToString())
