import subprocess
import sys
import time

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.analysis.equivalence import exhausting
from circuitnet.builders import adder, multiplier
from circuitnet.engine.cover import tight_cover
from circuitnet.engine.cuda import device, engine, ptx
from circuitnet.engine.exhaustion import find_true
from circuitnet.engine.program import make_program
from circuitnet.engine.runner import Options
from circuitnet.logic.lowering import graph_of
from tests.engine.cuda import pretend_cupy
from tests.strategies import circuits


@pytest.fixture(params=["pretend", "real"])
def cupy(request, monkeypatch):
    """CuPy or its stand-in, with kernels and launches so short that small jobs need several."""
    monkeypatch.setattr(ptx, "_KERNEL_OPERATIONS", 20)
    monkeypatch.setattr(engine, "_DEVICE_BYTES", 2**16)
    for name, module in pretend_cupy.modules().items() if request.param == "pretend" else ():
        monkeypatch.setitem(sys.modules, name, module)
    try:
        return device.cupy()
    except cn.CircuitError as error:
        pytest.skip(str(error))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(circuit=circuits(), count=st.sampled_from([1, 65, 513, 9000]))
def test_cuda_equals_layers_from_host_and_device_memory(cupy, circuit, count):
    rng = np.random.default_rng(count)
    inputs = {name: rng.integers(2**width, size=count) for name, width in circuit.inputs.items()}
    layers, cuda = cn.Simulator(circuit, "layers"), cn.Simulator(circuit, "cuda")
    expected = layers.simulate(inputs)
    np.testing.assert_equal(cuda.simulate(inputs), expected)
    there = cuda.simulate({name: cupy.asarray(values) for name, values in inputs.items()})
    np.testing.assert_equal({name: values.get() for name, values in there.items()}, expected)
    words = cn.pack(circuit, inputs)
    expected = layers.simulate_packed(words)
    np.testing.assert_equal(cuda.simulate_packed(words), expected)
    np.testing.assert_equal(cuda.simulate_packed(cupy.asarray(words)).get(), expected)


def test_device_arrays_keep_their_shape_and_are_checked(cupy):
    simulator, a = cn.Simulator(adder(8), "cuda"), np.arange(-6, 6).reshape(3, 4)
    np.testing.assert_equal(simulator.simulate(a=cupy.asarray(a), b=-1)["sum"].get(), (a - 1) % 256)
    with pytest.raises(cn.CircuitError, match="is 256 at index 1"):
        simulator.simulate(a=cupy.asarray([0, 256]), b=0)
    with pytest.raises(cn.CircuitError, match="is on the GPU"):
        cn.simulate(adder(8), a=cupy.asarray([0]), b=0)


@pytest.mark.parametrize("vectors", ["all", 9001])
def test_activity_is_the_same_as_on_the_processor(cupy, vectors):
    circuit = cn.parse("circuit f(a[7], b[7]) -> s[7], c\n s, c = adder(a, b)")
    expected = cn.activity(circuit, vectors)
    np.testing.assert_equal(cn.activity(circuit, vectors, engine="cuda"), expected)


def test_an_exhaustive_search_finds_the_one_vector(cupy):
    circuit = cn.builders.and_reduce(15)
    graph = graph_of(circuit, circuit.output_nodes.nodes)
    assert find_true(*graph, Options("cuda"), time.monotonic() + 60) == 2**15 - 1


def test_equivalent_tries_every_vector_on_the_device(cupy, monkeypatch):
    launches, launch = [], engine.Cuda.on_device
    monkeypatch.setattr(engine.Cuda, "on_device", lambda *a: launches.append(1) or launch(*a))
    monkeypatch.setattr(exhausting.Group, "_by_integers", lambda _: 1e9)
    monkeypatch.setattr(exhausting.Group, "seconds", 0.0)
    a, b = (
        cn.parse(f"circuit f(a[5], b[5]) -> p[10]\n p = multiplier({x})") for x in ("a, b", "b, a")
    )
    assert cn.equivalent(a, b, engine="cuda")
    assert launches


def test_without_cupy_or_a_gpu_the_error_says_which(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(cn.CircuitError, match=r"pip install .*cupy-cuda12x"):
        cn.Simulator(adder(8), "cuda")

    def no_driver():
        raise RuntimeError("cudaErrorInsufficientDriver")

    sys.modules["cupy"] = module = pretend_cupy.modules()["cupy"]
    module.cuda.runtime.getDeviceCount = no_driver
    with pytest.raises(cn.CircuitError, match=r"no NVIDIA GPU.*InsufficientDriver"):
        cn.Simulator(adder(8), "cuda")


def test_nvidias_assembler_accepts_the_ptx(program, tmp_path):
    circuit = multiplier(8)
    lowered = make_program(*graph_of(circuit, circuit.output_nodes.nodes), tight_cover)
    [text] = ptx.kernels(lowered)
    assert text.count("lop3.b32") == len(lowered.tables)
    (tmp_path / "kernel.ptx").write_text(text)
    subprocess.run([program("ptxas"), "-arch=sm_90", "kernel.ptx"], cwd=tmp_path, check=True)
