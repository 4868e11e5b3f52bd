"""Networks that we read, against ONNX Runtime's float32 execution of the same graph.

The runtime does not know QONNX's operators, so `standard` first spells each of them out in standard
ones, as the QONNX specification defines it.
"""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.system.confinement import Bounds, confined

onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
input_bits = pytest.importorskip("circuitnet.formats.onnx").input_bits

QONNX = "Quant", "IntQuant", "BipolarQuant", "MultiThreshold"
X = object()  # the result of the step before, where it is not the first operand
BIPOLAR = ("BipolarQuant", 1.0)
SIGNS = np.array([*product([-1, 1], repeat=10)], np.float32)


def chain(steps, shape=(10,), opset=18):
    """A model of steps, each an operator, its constant operands, and perhaps its attributes."""
    nodes, constants, last = [], [], "in"
    for number, (operator, *operands) in enumerate(steps):
        attributes = operands.pop() if operands and isinstance(operands[-1], dict) else {}
        names = [] if any(operand is X for operand in operands) else [last]
        for operand in operands:
            names.append(last if operand is X else f"c{len(constants)}")
            if operand is not X:
                array = np.asarray(operand, np.int64 if isinstance(operand, list) else np.float32)
                constants.append(onnx.numpy_helper.from_array(array, names[-1]))
        last, domain = f"t{number}", "qonnx.custom_op.general" * (operator in QONNX)
        outputs = ["values"] * (operator == "TopK") + [last]
        nodes.append(onnx.helper.make_node(operator, names, outputs, domain=domain, **attributes))
    ports = (
        onnx.helper.make_tensor_value_info("in", 1, ["n", *shape]),
        onnx.ValueInfoProto(name=last),
    )
    graph = onnx.helper.make_graph(nodes, "net", ports[:1], ports[1:], constants)
    return onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid("", opset)], ir_version=8
    )


def standard(model):
    constants = {t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer}
    nodes = []

    def add(operator, *operands, **attributes):
        names = [x if isinstance(x, str) else constant(x) for x in operands]
        nodes.append(onnx.helper.make_node(operator, names, [f"s{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(value):
        return add("Constant", value=onnx.numpy_helper.from_array(np.asarray(value, np.float32)))

    def bipolar(x):
        return add("Where", add("GreaterOrEqual", x, 0), 1, -1)

    for node in model.graph.node:
        options = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type not in QONNX:
            nodes.append(node)
            continue
        x, scale, *rest = node.input
        if node.op_type == "BipolarQuant":
            add("Mul", bipolar(x), scale)
        elif node.op_type == "MultiThreshold":
            steps = [add("Cast", add("GreaterOrEqual", x, t), to=1) for t in constants[scale].T]
            add("Add", add("Mul", add("Sum", *steps), options["out_scale"]), options["out_bias"])
        else:
            zero, bits = rest[0], int(constants[rest[1]])
            x = add("Add", add("Div", x, scale), zero)
            low, high = 0, 2**bits - 1 - options["narrow"]
            if options["signed"]:
                low, high = options["narrow"] - 2 ** (bits - 1), 2 ** (bits - 1) - 1
            x = bipolar(x) if options["signed"] and bits == 1 else add("Clip", x, low, high)
            mode, size = options["rounding_mode"].decode(), add("Abs", x)
            sizes = {
                "UP": add("Ceil", size),
                "DOWN": add("Floor", size),
                "HALF_UP": add("Floor", add("Add", size, 0.5)),
                "HALF_DOWN": add("Ceil", add("Sub", size, 0.5)),
            }
            x = add("Mul", add("Sign", x), sizes[mode]) if mode in sizes else add(mode.title(), x)
            add("Mul", add("Sub", x, zero), scale)
        nodes[-1].output[0] = node.output[0]
    given = onnx.helper.make_tensor_value_info(model.graph.input[0].name, 1, None)
    wanted = onnx.ValueInfoProto(name=model.graph.output[0].name)
    graph = onnx.helper.make_graph(nodes, "net", [given], [wanted], model.graph.initializer)
    return onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=8)


def executed(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(standard(model).SerializeToString(), options)
    return session.run(None, {model.graph.input[0].name: inputs})[0].reshape(len(inputs), -1)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "net.onnx"

    def run(model, inputs):
        onnx.save(model, path)
        return cn.simulate(cn.load(path), x=input_bits(path, inputs))["y"].tolist()

    return run


def quant(scale, bits, signed=1, narrow=0, zero=0, mode="ROUND", name="Quant"):
    return name, scale, zero, bits, {"signed": signed, "narrow": narrow, "rounding_mode": mode}


def normalisation(rng, count):
    return "BatchNormalization", *rng.normal(size=(3, count)), rng.uniform(1, 9, count)


RNG = np.random.default_rng(0)
FIRST, SECOND = RNG.integers(-3, 4, (10, 6)) / 2, RNG.integers(-3, 4, (6, 5))
THRESHOLDS = {"out_scale": 2.0, "out_bias": -3.0}
ACTIVATIONS = {
    "bipolar": [("BipolarQuant", 0.5)],
    "one signed bit": [quant(2, 1)],
    "narrow": [quant(1, 2, narrow=1, name="IntQuant")],
    "unsigned and narrow": [("Relu",), quant(0.5, 3, signed=0, narrow=1)],
    "zero point": [quant(1, 3, signed=0, zero=3)],
    "six bits": [normalisation(RNG, 6), quant(0.125, 6)],
    "a scale for each channel": [quant(np.array([1, 2, 0.5, 1, 4, 1]), 2)],
    **{
        mode: [("Div", 2), quant(1, 3, mode=mode)]
        for mode in ["CEIL", "FLOOR", "UP", "DOWN", "HALF_UP", "HALF_DOWN"]
    },
    "sign": [("Sign",)],
    "step": [("Sign",), ("Relu",)],
    "two quantisers": [quant(1, 4), ("Neg",), quant(2, 2)],
    "thresholds": [("MultiThreshold", np.sort(RNG.integers(-4, 5, (6, 3))), THRESHOLDS)],
    "shared thresholds": [("MultiThreshold", np.array([[-1, 0, 0, 2]]), THRESHOLDS)],
    "arithmetic": [("Sub", 1, X), ("Mul", RNG.normal(size=6), X), ("Add", 0.1), BIPOLAR],
    "clip": [("Clip", -1, 2), quant(1, 4)],
    "where": [("GreaterOrEqual", 1), ("Where", 3, -2)],
    **{name: [(name, 1), ("Cast", {"to": 1})] for name in ["Greater", "Less", "LessOrEqual"]},
    "reshapes": [
        ("Reshape", [0, 2, -1]),
        ("Transpose", {"perm": [0, 2, 1]}),
        normalisation(RNG, 3),
        ("Unsqueeze", [1]),
        quant(0.5, 2),
        ("Squeeze", [1]),
        ("Dropout",),
        ("Flatten",),
        ("Identity",),
    ],
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_agrees_on_every_input(name, simulated):
    model = chain([BIPOLAR, ("MatMul", FIRST), *ACTIVATIONS[name], ("MatMul", SECOND)])
    expected = executed(model, SIGNS).argmax(1).tolist()
    assert len(set(expected)) > 2
    assert simulated(model, SIGNS) == expected


@pytest.mark.parametrize(
    "ending",
    [
        [("Add", np.arange(6) / 3)],
        [("Neg",)],
        [("Relu",)],
        [("Mul", RNG.normal(size=6)), ("Clip", -2, 1)],
        [("Mul", 0.1), ("Add", 1e6 + np.arange(6) / 8)],  # Rounding makes many scores equal.
        [normalisation(RNG, 6), ("Softmax",)],
        [("LogSoftmax",), ("ArgMax", {"axis": 1}), ("Flatten",)],
        [("TopK", [1])],
    ],
)
def test_the_class_is_the_first_of_the_highest_scores(ending, simulated):
    model = chain([BIPOLAR, ("MatMul", FIRST), *ending])
    scores = executed(model, SIGNS)
    expected = scores.argmax(1) if scores.shape[1] > 1 else scores[:, 0]
    assert simulated(model, SIGNS) == expected.tolist()


@pytest.mark.parametrize(
    ("ending", "is_on_a_grid"),
    [
        ([("Mul", -0.37)], True),
        ([("Add", np.arange(60) % 7 - 3.0), ("Mul", 0.1), ("Softmax",)], True),
        ([("Add", np.arange(60) / 16)], True),
        # Rounding makes the scores of each three classes equal for some sums, but not for all.
        ([("Add", np.arange(60) // 3 / 10 + np.arange(60) % 3 * 7e-7), ("Mul", 0.3)], True),
        ([("Mul", 1 + np.arange(60) / 97)], False),
    ],
)
def test_many_classes_on_one_grid_are_not_compared_in_pairs(ending, is_on_a_grid, tmp_path):
    weights = np.random.default_rng(0).integers(-3, 4, (10, 60))
    weights[:, 5], weights[:, 6] = 0, 2 * weights[:, 7]
    model = chain([BIPOLAR, ("MatMul", weights), *ending])
    onnx.save(model, tmp_path / "m.onnx")
    circuit = cn.load(tmp_path / "m.onnx")
    classes = cn.simulate(circuit, x=SIGNS > 0)["y"]
    assert classes.tolist() == executed(model, SIGNS).argmax(1).tolist()
    widest_layer = np.bincount(circuit.layers).max()
    assert (widest_layer < 60 * 59 // 4) == is_on_a_grid


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(2, 5))
def test_thresholds_agree_with_float32_on_every_sum_even_at_near_ties(simulated, seed, bits):
    rng = np.random.default_rng(seed)
    weights = np.tile(2 ** np.arange(10)[:, None], 12)  # Each input has its own sum.
    scale, variance, mean = rng.normal(size=12), rng.uniform(1, 1e5, 12), rng.normal(0, 99, 12)
    tie = rng.choice(np.arange(-99, 100, 2), 12)
    bias = 0.5 - (tie - mean) / np.sqrt(variance + 1e-5) * scale
    layer = ("MatMul", weights), ("BatchNormalization", scale, bias, mean, variance)
    model = chain([BIPOLAR, *layer, quant(1, bits)])
    levels = executed(model, SIGNS).astype(int) + 2 ** (bits - 1)
    assert simulated(model, SIGNS) == (levels @ (1 << bits * np.arange(12))).tolist()


def test_gemm_reads_quantised_images_with_scales_that_are_not_powers_of_two(simulated):
    rng = np.random.default_rng(1)
    weights = rng.integers(-127, 128, (5, 12)).astype(np.float32) * np.float32(rng.random((5, 1)))
    gemm = "Gemm", weights, rng.normal(size=5), {"transB": 1, "alpha": 0.5, "beta": 30.0}
    model = chain([("Sub", 0.4), quant(0.07, 4), ("Flatten",), gemm], (1, 3, 4))
    images = rng.random((500, 1, 3, 4), np.float32)
    assert simulated(model, images) == executed(model, images).argmax(1).tolist()


@pytest.mark.parametrize(("kind", "values"), [("BIPOLAR", [-1, 1]), ("INT2", [-2, -1, 0, 1])])
def test_an_annotation_says_which_values_the_input_has(kind, values, simulated):
    model = chain([("MatMul", FIRST)])
    annotation = model.graph.quantization_annotation.add(tensor_name="in")
    annotation.quant_parameter_tensor_names.add(key="finn_datatype", value=kind)
    inputs = np.random.default_rng(2).choice(values, (300, 10)).astype(np.float32)
    assert simulated(model, inputs) == executed(model, inputs).argmax(1).tolist()
    with pytest.raises(cn.CircuitError, match=f"input is {kind}, and it is given other values"):
        simulated(model, inputs / 2)
    with pytest.raises(cn.CircuitError, match=r"takes 10 numbers for each example.*\(300, 9\)"):
        simulated(model, inputs[:, 1:])


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("MatMul", FIRST)], "MatMul 't0': it multiplies real numbers"),
        ([BIPOLAR, ("MatMul", FIRST), ("Relu",), ("MatMul", SECOND)], "MatMul 't3': it multiplies"),
        ([BIPOLAR, ("MatMul", RNG.normal(size=(10, 6)))], "weights are not quantised"),
        ([BIPOLAR, ("MatMul", FIRST * np.nan)], "weights are infinite or not a number"),
        ([BIPOLAR, ("MatMul", SECOND)], r"shapes \(1, 10\) and \(6, 5\)"),
        ([BIPOLAR, ("MatMul", FIRST), ("Tanh",)], "Tanh 't2': this operator is not read"),
        ([BIPOLAR, ("Conv", FIRST)], "Conv 't1': this operator is not read"),
        ([BIPOLAR, ("Add", X, X)], "more than one of its operands"),
        ([BIPOLAR, ("Div", 1, X)], "only its first operand"),
        ([BIPOLAR, ("MatMul", FIRST), ("Div", 0), BIPOLAR], "infinite or not a number"),
        ([BIPOLAR, ("MatMul", FIRST[:, :1])], "neither a score for each class"),
        ([BIPOLAR, ("MatMul", FIRST), ("ArgMax",)], "axis does not run over all the scores"),
        ([BIPOLAR, ("MatMul", FIRST), ("TopK", [2])], "only the first of the largest"),
        ([BIPOLAR, ("MatMul", FIRST), ("Softmax",), BIPOLAR], "must come last"),
        ([BIPOLAR, ("Add", np.ones(7))], "Add 't1' is malformed"),
        ([quant(1, 9), ("Cast", {"to": 3})], "Cast 't1': its result is an integer"),
        ([quant(1, 24)], "16,777,216 levels"),
        ([quant(1, 2, mode="ODD")], "rounding mode 'ODD'"),
        ([("Relu",)], "not computed from a quantised input"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(steps, message):
    with pytest.raises(cn.CircuitError, match=f"^<text>: .*{message}"):
        cn.parse(chain(steps).SerializeToString(), "onnx")


def test_a_damaged_file_is_an_error_or_a_circuit():
    steps = [BIPOLAR, ("MatMul", FIRST), *ACTIVATIONS["reshapes"], ("MatMul", SECOND)]
    content, rng = chain(steps).SerializeToString(), np.random.default_rng(3)
    refused = 0
    for at in rng.integers(len(content), size=300):
        for damaged in content[:at], content[:at] + rng.bytes(1) + content[at + 1 :]:
            try:
                cn.parse(damaged, "onnx")
            except cn.CircuitError:
                refused += 1
    assert refused > 300


def test_external_data_is_read_only_from_the_folder_of_the_model(tmp_path):
    model, path = chain([BIPOLAR, ("MatMul", FIRST)]), tmp_path / "models/net.onnx"
    inline = cn.parse(model.SerializeToString(), "onnx")
    path.parent.mkdir()
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=100)
    assert cn.load(path).neurons == inline.neurons
    with confined(Bounds(path)), pytest.raises(cn.CircuitError, match="outside the submission"):
        cn.load(path)
    outside = (path.parent / "weights").rename(tmp_path / "weights")
    with pytest.raises(cn.CircuitError, match=r"tensor 'c1'.*weights"):
        cn.load(path)
    (path.parent / "link").symlink_to(outside)
    for location in "../weights", str(outside), "link":
        model.graph.initializer[1].external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        with pytest.raises(cn.CircuitError, match="outside the model's folder"):
            cn.load(path)


@pytest.mark.parametrize(("name", "bits"), [("TFC_1W1A", 784), ("TFC_2W2A", 1568)])
def test_a_published_network_agrees_on_all_of_mnist(name, bits, corpus):
    path = corpus / f"networks/mnist/{name}.onnx"
    images = np.load(corpus / "networks/mnist/mnist.npz")["x_test"] / np.float32(255)
    model = onnx.load(path)
    # This is the first operator set with all that `standard` uses, and it changes nothing here.
    model.opset_import[0].version = 12
    circuit = cn.load(path)
    assert (circuit.inputs, circuit.outputs) == ({"x": bits}, {"y": 4})
    classes = cn.simulate(circuit, x=input_bits(path, images))["y"]
    assert classes.tolist() == executed(model, images).argmax(1).tolist()


def test_the_large_network_of_finn_has_its_published_accuracy(corpus):
    stored, mnist = (
        np.load(corpus / f"networks/mnist/{n}.npz") for n in ("finn_lfc_w1a1", "mnist")
    )
    signs = [2 * stored[f"w{layer}"].T.astype(np.int8) - 1 for layer in range(4)]
    # More than t of n inputs agree with the weights exactly if the signed sum is above 2t - n.
    biases = [len(matrix) - 2 * stored[f"t{layer}"] for layer, matrix in enumerate(signs)]
    circuit = cn.from_layers(
        [*signs[:3], signs[3][:, :10]], [*biases[:3], biases[3][:10]], signed=True
    )
    pixels = np.pad(mnist["x_test"].reshape(-1, 784) >= 128, [(0, 0), (0, 48)])
    fired = cn.simulate(circuit, x=pixels)["y"].tolist()
    assert sum([max(y.bit_length() - 1, 0) for y in fired] == mnist["y_test"]) == 9840


def test_one_example_of_a_narrow_input_gives_one_class(simulated):
    model = chain([BIPOLAR, ("MatMul", FIRST)])
    for example in SIGNS[::300]:
        assert simulated(model, example) == [np.argmax(example @ FIRST)]
