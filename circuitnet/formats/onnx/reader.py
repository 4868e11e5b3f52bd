"""Reading a binarised or few-bit neural network, as QONNX describes it, into a circuit.

The graph is run once, in order, on a batch of one. A value that does not depend on the input is an
array. Any other is a `Tensor`, whose operators add neurons. The first quantiser becomes the port
`x`. The port `y` holds the last quantiser's levels or, if the model ends in scores, the class.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from circuitnet.formats.onnx.classes import highest
from circuitnet.formats.onnx.operators import (
    ELEMENTWISE,
    ON_CONSTANTS,
    QUANTISERS,
    RESHAPING,
    Attributes,
    Quantiser,
)
from circuitnet.formats.onnx.tensors import Tensor, binary_digits, input_port, product, quantised
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Problem, Source, plural, printable
from circuitnet.model.limits import limits
from circuitnet.model.netlist import Netlist
from circuitnet.model.values import Array
from circuitnet.system.confinement import check_readable
from circuitnet.system.extras import require
from circuitnet.system.files import PathLike, reading

if TYPE_CHECKING:
    import onnx
else:
    onnx = require("onnx", "reading or writing ONNX")

# The standard operators, and the names that QONNX's have had.
_DOMAINS = "", "ai.onnx", "qonnx.custom_op.general", "finn.custom_op.general", "onnx.brevitas"
_NO_NETS = np.empty((0, 0), np.int64)


def read(content: bytes, name: str, source: Source) -> Circuit:
    with _blaming(source):
        walk = _Walk(content, name, source)
        for node in walk.graph.node:
            walk.run(node)
        walk.add_output()
        return walk.netlist.build()


def input_bits(path: PathLike, inputs: ArrayLike) -> Array:
    """Turn the real inputs of the ONNX model at `path` into bits for its circuit's port `x`.

    `inputs` has a row, or an image, for each example, scaled as the model expects. They go through
    the model's own operators as far as its first quantiser. The result is a Boolean array with a
    row for each example, which holds each element's level as a binary number, low bit first.
    """
    with reading(path, binary=True) as file:
        content = file.read()
    source = Source(str(path))
    with _blaming(source):
        walk = _Walk(content, "circuit", source)
        for node in walk.graph.node:
            if not walk.encoder:
                walk.run(node)
        if not walk.encoder:
            raise CircuitError("the model never quantises its input")
        size = walk.input_size
        values = np.asarray(inputs)
        sizes = [prod(values.shape[axis:]) for axis in (0, 1)]
        if values.dtype.kind not in "biuf" or size not in sizes or np.isnan(values).any():
            raise CircuitError(
                f"the model takes {plural(size, 'number')} for each example, none of them NaN,"
                f" but is given {values.dtype} values of the shape {values.shape}"
            )
        levels = walk.encoder(values.reshape(-1, size)).astype(np.uint16)
    digits = np.arange(len(walk.nets.inputs["x"]) // size, dtype=np.uint16)
    bits: Array = (levels[..., None] >> digits & 1 > 0).reshape(len(levels), size * len(digits))
    return bits  # One example is a row too, since a short 1-D array means a value for each vector.


@contextmanager
def _blaming(source: Source) -> Iterator[None]:
    """Name the file in any error. Overflow is no warning, since values are checked for it."""
    try:
        with np.errstate(all="ignore"):
            yield
    except CircuitError as error:
        raise CircuitError(Problem(error.problems[0].message, source)) from None


@dataclass(frozen=True)
class _Ranking:
    """Scores after a softmax, which keeps their order, or after their highest has been chosen."""

    scores: Tensor
    is_chosen: bool = False


class _Walk:
    """The values of a graph's tensors so far, and the netlist that computes them."""

    def __init__(self, content: bytes, name: str, source: Source) -> None:
        from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

        try:
            model = onnx.load_model_from_string(content)
        except DecodeError:
            raise CircuitError("this is not an ONNX model, or it is cut short") from None
        if model.producer_name == "circuitnet":
            raise CircuitError(
                "circuitnet wrote this model for a runtime, and reads only quantised networks;"
                " save a circuit as .cnet to read it back"
            )
        self.graph, self.path = model.graph, Path(source.name)
        self.netlist = Netlist(name)
        self.nets = self.netlist.nets
        self.layers = 0
        self.encoder: Callable[[Array], Array] | None = None  # from inputs to the port's levels
        self.values: dict[str, Any] = {t.name: self._array(t) for t in self.graph.initializer}
        inputs = [each for each in self.graph.input if each.name not in self.values]
        if len(inputs) != 1 or len(self.graph.output) != 1:
            raise CircuitError(
                f"the model has {plural(len(inputs), 'input')} and"
                f" {plural(len(self.graph.output), 'output')}, and only one of each is read"
            )
        with _explaining(f"the input {inputs[0].name!r}"):
            self.values[inputs[0].name] = self._input(inputs[0])

    def _array(self, tensor: Any) -> Array:
        folder = self.path.parent.resolve()
        with _explaining(f"the tensor {tensor.name!r}"):
            for location in (each.value for each in tensor.external_data if each.key == "location"):
                if not self.path.is_file() or not (folder / location).resolve().is_relative_to(
                    folder
                ):
                    raise CircuitError(f"its data is in {location!r}, outside the model's folder")
                check_readable(folder / location)
            array: Array = onnx.numpy_helper.to_array(tensor, str(folder))
        return array

    def _input(self, port: Any) -> Tensor:
        kind = port.type.tensor_type
        shape = [dimension.dim_value for dimension in kind.shape.dim]
        shape[:-1] = [1, *shape[1:-1]] if len(shape) > 1 else []
        if not shape or min(shape) < 1:
            raise CircuitError("its size is not given")
        self.input_size = prod(shape)
        limits.check("bus_bits", self.input_size, "bits in a bus")
        dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
        positions = np.arange(self.input_size).reshape(shape)
        if declared := _declared_levels(self.graph, port.name, dtype):
            self.encoder = declared.level
            return input_port(self.nets, positions, declared)
        return Tensor(positions, lambda x: x.astype(dtype), _NO_NETS, _NO_NETS)

    def run(self, node: Any) -> None:
        with _explaining(
            f"{printable(str(node.op_type))} {node.name or next(iter(node.output), '')!r}"
        ):
            if node.domain not in _DOMAINS:
                raise CircuitError(f"operators of the domain {node.domain!r} are not read")
            if missing := [name for name in node.input if name and name not in self.values]:
                raise CircuitError(f"it reads {missing[0]!r}, which is not computed before it")
            operands = [self.values.get(name) for name in node.input]
            attributes = {each.name: self._attribute(each) for each in node.attribute}
            result = self._apply(node.op_type, attributes, operands)
            output = node.output[1 if node.op_type == "TopK" else 0]
            self.values[output] = result if _varies(result) else np.asarray(result)

    def _attribute(self, attribute: Any) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, onnx.TensorProto):
            return self._array(value)
        if attribute.name == "to":
            return onnx.helper.tensor_dtype_to_np_dtype(value)
        return value.decode() if isinstance(value, bytes) else value

    def _apply(self, operator: str, attributes: Attributes, operands: list[Any]) -> Any:
        if operator == "Constant":
            ((kind, value),) = attributes.items()
            return np.asarray(value, np.float32 if "float" in kind else None)
        if sum(map(_varies, operands)) > 1:
            raise CircuitError("more than one of its operands depends on the model's input")
        if operator in ("Add", "Mul", "Sub") and _varies(operands[1]):
            first, second = operands
            if operator == "Sub":  # In floats too, c - x is exactly -x + c.
                operator, second = "Add", self._apply("Neg", {}, [second])
            operands = [second, first]
        x, *constants = operands
        if any(map(_varies, constants)):
            raise CircuitError("only its first operand may depend on the model's input")
        if operator in ("ArgMax", "TopK", "Softmax", "LogSoftmax") and _varies(x):
            return _ranking(operator, attributes, x, *constants)
        if isinstance(x, _Ranking):
            if (operator in RESHAPING and x.is_chosen) or operator == "Identity":
                return x
            raise CircuitError("a softmax, or the choice of a class, must come last")
        if operator == "Shape":
            return np.array(_shape(x))[attributes.get("start") : attributes.get("end")]
        if operator in RESHAPING and _varies(x):
            return replace(x, positions=RESHAPING[operator](attributes, x.positions, *constants))
        if operator in ELEMENTWISE or operator in QUANTISERS:
            return self._elementwise(operator, attributes, x, constants)
        if operator in ("MatMul", "Gemm") and _varies(x):
            return self._product(attributes, x, *constants)
        if not _varies(x) and (function := (RESHAPING | ON_CONSTANTS).get(operator)):
            return function(attributes, *operands)
        raise CircuitError(
            "this operator is not read. A network may have fully connected layers, batch"
            " normalisation, arithmetic with constants, Relu and quantisers"
        )

    def _elementwise(
        self, operator: str, attributes: Attributes, x: Any, constants: list[Any]
    ) -> Any:
        shape, tables = _shape(x), []
        if operator == "BatchNormalization":
            constants = [_along(1, len(shape), constant) for constant in constants]
        if operator == "MultiThreshold":
            layout = attributes.get("data_layout") or ("NWC" if len(shape) == 3 else "NC")
            axis = min(layout.index("C"), len(shape) - 1)
            constants, tables = [_along(axis, len(shape), np.arange(len(constants[0])))], constants
        if _varies(x):
            shape = np.broadcast_shapes(shape, *(c.shape for c in constants if c is not None))
            x = replace(x, positions=x.positions.reshape(shape))
            constants = [None if c is None else x.for_each_element(c) for c in constants]
        if operator in QUANTISERS:
            quantiser = QUANTISERS[operator](attributes, *constants, *tables)
            if _varies(x):
                return self._quantise(x, quantiser)
            return quantiser.value(quantiser.level(x).astype(np.int64))

        def step(values: Array) -> Any:
            return ELEMENTWISE[operator](attributes, values, *constants)

        if not _varies(x):
            return step(x)
        result = x.then(step)
        if result.function(np.zeros(x.positions.size, int)).dtype.kind != "f" and x.levels != 2:
            raise CircuitError("its result is an integer, which may wrap round; use floats")
        return result

    def _quantise(self, x: Tensor, quantiser: Quantiser) -> Tensor:
        if x.is_real:
            if self.encoder:
                raise CircuitError("the model's input is quantised in two ways")
            self.encoder = lambda inputs: quantiser.level(x.function(inputs))
            return input_port(self.nets, x.positions, quantiser)
        first = self.nets.count
        result = quantised(self.nets, x, quantiser)
        self.layers += 1
        self.nets.name(f"layer{self.layers}", range(first, self.nets.count))
        return result

    def _product(
        self, attributes: Attributes, x: Tensor, matrix: Array, bias: Array | None = None
    ) -> Tensor:
        if attributes.get("transA"):
            x = replace(x, positions=x.positions.T)
        sums = product(self.nets, x, matrix.T if attributes.get("transB") else matrix)
        alpha, beta = attributes.get("alpha", 1), attributes.get("beta", 1)
        added = 0 if bias is None else beta * sums.for_each_element(bias)
        return sums.then(lambda values: alpha * values + added)

    def add_output(self) -> None:
        name = self.graph.output[0].name
        with _explaining(f"the output {name!r}"):
            y = self.values.get(name)
            scores = y.scores if isinstance(y, _Ranking) else y
            if not isinstance(scores, Tensor) or not self.nets.inputs or scores.is_real:
                raise CircuitError("it is not computed from a quantised input")
            if isinstance(y, Tensor) and y.is_unary:
                order = y.positions.ravel()
                ranks = [np.unique(column, return_inverse=True)[1] for column in y.table().T[order]]
                digits = binary_digits(self.nets, y.sources[order], np.transpose(ranks))
                self.nets.output("y", digits.ravel().tolist())
            elif scores.positions.size == 1 or (isinstance(y, Tensor) and y.levels):
                raise CircuitError(
                    "it is neither a score for each class nor a quantised layer;"
                    " end the model with a quantiser, such as Quant or Greater"
                )
            else:
                self.nets.output("y", highest(self.nets, scores))


@contextmanager
def _explaining(place: str) -> Iterator[None]:
    """Say which part of the model an error is about. numpy's errors mean that it is malformed."""
    try:
        yield
    except CircuitError as error:
        raise CircuitError(f"cannot read {place}: {error}") from None
    except (
        ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError,
        onnx.checker.ValidationError,
    ) as error:  # fmt: skip
        raise CircuitError(f"{place} is malformed: {printable(str(error))}") from None


def _varies(value: object) -> bool:
    return isinstance(value, Tensor | _Ranking)


def _shape(value: Tensor | Array) -> tuple[int, ...]:
    return value.positions.shape if isinstance(value, Tensor) else value.shape


def _along(axis: int, rank: int, values: Array) -> Array:
    """Shape a list so that it broadcasts along one axis of a tensor."""
    return values.reshape(-1, *[1] * (rank - 1 - axis))


def _ranking(
    operator: str, attributes: Attributes, x: Tensor | _Ranking, k: Array | None = None
) -> _Ranking:
    if isinstance(x, _Ranking) and x.is_chosen:
        raise CircuitError("the class has already been chosen")
    scores = x.scores if isinstance(x, _Ranking) else x
    axis = attributes.get("axis", 0 if operator == "ArgMax" else -1)
    if scores.positions.shape[axis] != scores.positions.size:
        raise CircuitError("its axis does not run over all the scores")
    wanted = attributes.get("k", 1) if k is None else k.item()
    if wanted != 1 or not attributes.get("largest", 1) or attributes.get("select_last_index"):
        raise CircuitError("only the first of the largest scores can be chosen")
    return _Ranking(scores, is_chosen=operator in ("ArgMax", "TopK"))


def _declared_levels(graph: Any, name: str, dtype: Any) -> Quantiser | None:
    """The values that an input can have, if its type or a QONNX annotation makes them few."""
    annotations = (
        pair.value
        for annotation in graph.quantization_annotation
        for pair in annotation.quant_parameter_tensor_names
        if annotation.tensor_name == name and pair.key == "finn_datatype"
    )
    kind = next(annotations, dtype.name.upper())
    named = {
        "BOOL": range(2),
        "BINARY": range(2),
        "BIPOLAR": range(-1, 2, 2),
        "TERNARY": range(-1, 2),
    }
    if integers := re.fullmatch(r"(U?)INT([1-9]|1[0-6])", kind):
        count = 2 ** int(integers[2])
        named[kind] = range(count) if integers[1] else range(-count // 2, count // 2)
    if kind not in named:
        return None
    values = np.array(named[kind], dtype)

    def level(inputs: Array) -> Array:
        if not np.isin(inputs, values).all():
            raise CircuitError(f"the model's input is {kind}, and it is given other values")
        return values.searchsorted(inputs)

    return Quantiser(len(values), level, lambda levels: values.take(levels, mode="clip"))
