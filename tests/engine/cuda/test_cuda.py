import gc
import multiprocessing
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.analysis.equivalence.combinational import exhaustive
from circuitnet.builders import adder, multiplier
from circuitnet.engine import wide
from circuitnet.engine.compiler.lut_mapping import tight_cover
from circuitnet.engine.compiler.program import make_program
from circuitnet.engine.cuda import device, engine, ptx, search, transpose
from circuitnet.engine.runner import Options
from circuitnet.engine.search import find_true
from circuitnet.logic.aig import Aig
from circuitnet.logic.lowering import graph_of
from tests.engine.cuda import pretend_cupy
from tests.strategies import circuits


@pytest.fixture
def pretend(monkeypatch):
    """The stand-in for CuPy, in a process that has not started CUDA."""
    for name, module in pretend_cupy.modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(device, "_started_by", None)
    return sys.modules["cupy"]


@pytest.fixture(params=["pretend", "real"])
def cupy(request, monkeypatch):
    """CuPy or its stand-in, with kernels and launches so short that small jobs need several."""
    monkeypatch.setattr(ptx, "_KERNEL_OPERATIONS", 20)
    monkeypatch.setattr(engine, "_DEVICE_BYTES", 2**16)
    if request.param == "pretend":
        return request.getfixturevalue("pretend")
    try:
        return device.started_cupy()
    except cn.CircuitError as error:
        pytest.skip(str(error))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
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


def test_wide_neurons_give_the_same_as_integer_sums(cupy, monkeypatch):
    monkeypatch.setattr(wide, "LEAST_TERMS", 1)
    rng = np.random.default_rng(0)
    weights, x = rng.integers(-3, 4, (24, 3)), rng.random((600, 24)) < 0.5
    circuit = cn.from_layers([weights], [0])
    y = cn.Simulator(circuit, "cuda").simulate(x=x)["y"]
    np.testing.assert_equal(y, (x @ weights > 0) @ [1, 2, 4])


def test_device_arrays_keep_their_shape_and_are_checked(cupy):
    simulator, a = cn.Simulator(adder(8), "cuda"), np.arange(-6, 6).reshape(3, 4)
    np.testing.assert_equal(simulator.simulate(a=cupy.asarray(a), b=-1)["sum"].get(), (a - 1) % 256)
    with pytest.raises(cn.CircuitError, match="is 256 at index 1"):
        simulator.simulate(a=cupy.asarray([0, 256]), b=0)
    with pytest.raises(cn.CircuitError, match="is on the GPU"):
        cn.simulate(adder(8), a=cupy.asarray([0]), b=0)


def inverter(width):
    return cn.Simulator(
        cn.parse(f"circuit f(a[{width}]) -> y[{width}]\n y = ~a"), "cuda", compact=True
    )


@pytest.mark.parametrize("width", [1, 8, 13, 32, 33, 64])
def test_integers_of_every_type_are_packed_and_checked_on_the_device(cupy, width):
    simulator, rng = inverter(width), np.random.default_rng(width)
    for dtype in "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8":
        held = np.iinfo(dtype)
        least, most = max(held.min, -(2**width) // 2 * (width > 1)), min(held.max, 2**width - 1)
        a = rng.integers(least, most, 200, dtype, endpoint=True)
        a[:2] = least, most
        y = simulator.simulate(a=cupy.asarray(a))["y"].get()
        assert y.tolist() == [~value % 2**width for value in a.tolist()]
        for wrong in least - 1, most + 1:
            if held.min <= wrong <= held.max:
                a[-1] = wrong
                with pytest.raises(cn.CircuitError, match=f"is {wrong} at index 199"):
                    simulator.simulate(a=cupy.asarray(a))


def test_booleans_views_with_gaps_and_empty_arrays_are_simulated_on_the_device(cupy):
    simulator, a = inverter(8), np.arange(240).reshape(20, 12)
    for view in (lambda x: x.T), (lambda x: x[3, ::-2]), (lambda x: x[:, 5]), (lambda x: x[:0]):
        y = simulator.simulate(a=view(cupy.asarray(a)))["y"]
        np.testing.assert_equal(y.get(), 255 - view(a))
    flags = cupy.asarray(np.array([0, 1, 255], np.uint8)).view(bool)
    assert simulator.simulate(a=flags)["y"].get().tolist() == [255, 254, 254]


def test_device_arrays_take_no_more_memory_than_their_bits_and_one_round_trip(pretend):
    simulator, a = cn.Simulator(adder(32), "cuda"), pretend.asarray(np.arange(8192))
    simulator.simulate(a=a, b=a)
    before = pretend_cupy.driver.allocated, pretend_cupy.driver.round_trips
    results = simulator.simulate(a=a, b=a)
    scratch = pretend_cupy.driver.allocated - before[0] - sum(r.nbytes for r in results.values())
    assert scratch <= (32 + 32 + 33) * len(a) // 8 + 4
    assert pretend_cupy.driver.round_trips == before[1] + 1


@pytest.mark.parametrize("vectors", ["all", 9001])
def test_activity_is_the_same_as_on_the_processor(cupy, vectors):
    circuit = cn.parse("circuit f(a[7], b[7]) -> s[7], c\n s, c = adder(a, b)")
    expected = cn.activity(circuit, vectors)
    np.testing.assert_equal(cn.activity(circuit, vectors, engine="cuda"), expected)


def equals(inputs, vectors):
    """A graph whose outputs are each 1 for one of these vectors."""
    aig = Aig(inputs)
    differ = ([bit ^ vector >> at & 1 for at, bit in enumerate(aig.inputs)] for vector in vectors)
    return aig, [aig.any(bits) ^ 1 for bits in differ]


@pytest.mark.parametrize(
    ("inputs", "vectors"),
    [
        (0, [0]),
        (1, [1]),
        (3, [5, 6]),
        (15, []),
        (15, [2**15 - 1]),
        (16, [60001, 41234, 41235, 50000]),
    ],
)
def test_an_exhaustive_search_finds_the_least_vector(cupy, inputs, vectors):
    found = find_true(*equals(inputs, vectors), Options("cuda"), lambda: None)
    assert found == min(vectors, default=None)


def test_a_search_numbers_vectors_past_32_bits(cupy):
    vector, start = 0xB5A1_9C3E_72D7, 0xB5A1_9C3E_0000
    aig, [output] = equals(48, [vector])
    assert search.CudaSearch(aig, output).first_true(start, start + 2**15) == vector


def test_a_search_of_40_inputs_takes_few_round_trips_and_no_memory_for_vectors(
    pretend, monkeypatch
):
    threads = []
    monkeypatch.setattr(device.Kernels, "launch", lambda _, count, *given: threads.append(count))
    assert (
        find_true(*equals(40, range(1, 2**40, 2**36 + 12345)), Options("cuda"), lambda: None)
        is None
    )
    assert 32 * sum(threads) == 2**40
    assert pretend_cupy.driver.round_trips < 500
    assert pretend_cupy.driver.allocated < 10_000


def test_equivalent_tries_every_vector_on_the_device(cupy, monkeypatch):
    launches, launch = [], device.Kernels.launch
    monkeypatch.setattr(device.Kernels, "launch", lambda *a: launches.append(1) or launch(*a))
    monkeypatch.setattr(exhaustive.SupportGroup, "_integer_seconds", lambda _: 1e9)
    monkeypatch.setattr(exhaustive.SupportGroup, "seconds", 0.0)
    a, b = (
        cn.parse(f"circuit f(a[5], b[5]) -> p[10]\n p = multiplier({x})") for x in ("a, b", "b, a")
    )
    assert cn.equivalent(a, b, engine="cuda")
    assert launches


def test_without_cupy_the_error_gives_a_command_that_brings_the_toolkit_too(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(cn.CircuitError, match=r'pip install .*"cupy-cuda12x\[ctk\]"'):
        cn.Simulator(adder(8), "cuda")


def test_without_a_gpu_the_error_says_so(pretend):
    def no_driver():
        raise RuntimeError("cudaErrorInsufficientDriver")

    pretend.cuda.runtime.getDeviceCount = no_driver
    with pytest.raises(cn.CircuitError, match=r"no NVIDIA GPU.*InsufficientDriver"):
        cn.Simulator(adder(8), "cuda").simulate(a=[1, 2], b=3)


def test_with_a_driver_but_no_toolkit_the_error_says_how_to_install_it(pretend):
    pretend_cupy.driver.has_toolkit = False
    with pytest.raises(cn.CircuitError, match=r"(?s)libnvrtc.*install .*cupy-cuda12x\[ctk\]"):
        cn.activity(adder(8), 100, engine="cuda")


def test_kernels_are_unloaded_with_their_simulator(pretend):
    simulator = cn.Simulator(adder(8), "cuda")
    simulator.simulate(a=[1, 2], b=3)
    assert pretend_cupy.driver.loaded
    del simulator
    gc.collect()
    assert not pretend_cupy.driver.loaded


@pytest.mark.parametrize("present", [0, 1])
def test_arrays_are_simulated_on_the_device_that_holds_them(pretend, present):
    simulator, a = cn.Simulator(adder(8), "cuda"), np.arange(100)
    words = cn.pack(adder(8), {"a": a, "b": a})
    for number in 0, 1:
        with pretend.cuda.Device(number):
            a_there, words_there = pretend.asarray(a), pretend.asarray(words)
        with pretend.cuda.Device(present):
            total = simulator.simulate(a=a_there, b=pretend.asarray(a))["sum"]
            packed = simulator.simulate_packed(words_there)
        assert total.device.id == packed.device.id == number
        np.testing.assert_equal(total.get(), 2 * a)
        np.testing.assert_equal(packed.get(), cn.Simulator(adder(8)).simulate_packed(words))
    with pytest.raises(cn.CircuitError, match="words is on GPU 1, but out is on GPU 0"):
        simulator.simulate_packed(words_there, pretend.asarray(packed))


forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
despite_threads = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def activity_in_a_forked_pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return cn.activity(adder(4), "all", executor=pool, engine="cuda")


@forks
@despite_threads
def test_cuda_starts_in_a_pools_workers_and_not_before_they_fork(pretend):
    np.testing.assert_equal(activity_in_a_forked_pool(), cn.activity(adder(4), "all"))
    assert pretend_cupy.driver.started_by is None


@forks
@despite_threads
@pytest.mark.parametrize("by_us", [True, False])
def test_a_pool_forked_after_cuda_started_is_told_to_spawn(pretend, by_us):
    if by_us:
        cn.activity(adder(4), "all", engine="cuda")
    else:
        pretend.cuda.runtime.getDeviceCount()
    with pytest.raises(cn.CircuitError, match=r'get_context\("spawn"\)'):
        activity_in_a_forked_pool()


class InterfaceArray:
    """Like numba's array, it has the CUDA array interface and numpy's types."""

    def __init__(self, array, read_only=False):
        self.array, self.dtype = array, array.dtype
        self.shape, self.ndim = array.shape, array.ndim
        data = array.ctypes.data, read_only
        self.__cuda_array_interface__ = array.__array_interface__ | {"data": data}

    def __len__(self):
        return len(self.array)


class DlpackArray:
    """It has only DLPack and, like PyTorch's tensor, types of its own."""

    def __init__(self, array):
        self.array, self.dtype = array, f"other.{array.dtype}"
        self.shape, self.ndim = array.shape, array.ndim

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


@pytest.mark.parametrize("kind", [InterfaceArray, DlpackArray])
def test_another_librarys_gpu_array_is_simulated_and_checked(pretend, kind):
    simulator, a = cn.Simulator(adder(8), "cuda"), np.arange(12).reshape(3, 4)
    np.testing.assert_equal(simulator.simulate(a=kind(a), b=5)["sum"].get(), a + 5)
    with pytest.raises(cn.CircuitError, match="is 256 at index 1"):
        simulator.simulate(a=kind(np.array([0, 256])), b=0)
    with pytest.raises(cn.CircuitError, match="must hold integers, not float64"):
        simulator.simulate(a=kind(np.array([0.5])), b=0)
    with pytest.raises(cn.CircuitError, match="input 'a' is a list of GPU arrays"):
        simulator.simulate(a=[kind(a), kind(a)], b=0)
    with pytest.raises(cn.CircuitError, match="is on the GPU; copy it to a numpy array"):
        cn.activity(adder(8), {"a": kind(a[0]), "b": 0}, engine="cuda")


@pytest.mark.parametrize("kind", [InterfaceArray, DlpackArray])
def test_another_librarys_gpu_array_holds_packed_words(pretend, kind):
    words = cn.pack(adder(8), {"a": np.arange(200), "b": 7})
    expected = cn.Simulator(adder(8), "layers").simulate_packed(words)
    simulator, out = cn.Simulator(adder(8), "cuda"), kind(np.zeros_like(expected))
    assert simulator.simulate_packed(kind(words), out) is out
    np.testing.assert_equal(out.array, expected)
    with pytest.raises(cn.CircuitError, match="read-only"):
        simulator.simulate_packed(kind(words), InterfaceArray(expected, read_only=True))


def test_a_gpu_array_that_its_library_will_not_share_is_named(pretend):
    unshareable = DlpackArray(np.array([1], ">i8"))
    with pytest.raises(cn.CircuitError, match="input 'a' is a GPU array that CuPy cannot read"):
        cn.Simulator(adder(8), "cuda").simulate(a=unshareable, b=0)


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_nvidias_assembler_takes_each_kind_of_kernel_without_spills(
    program, tmp_path, architecture
):
    circuit = multiplier(8)
    aig, outputs = graph_of(circuit, circuit.output_nodes.nodes)
    lowered = make_program(aig, [aig.any(outputs)], tight_cover)
    [packed], [searching] = (
        ptx.program_ptx(lowered, kind).texts for kind in (ptx.PackedKernel, search._SearchKernel)
    )
    assert packed.count("lop3.b32") == len(lowered.tables)
    integers = np.dtype(np.int64), 40
    for text in packed, searching, transpose.slice_ptx(*integers), transpose.join_ptx(*integers):
        (tmp_path / "kernel.ptx").write_text(text)
        command = [program("ptxas"), "-v", f"-arch={architecture}", "kernel.ptx"]
        report = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
        assert re.findall(r"(\d+) bytes spill", report.stderr) == ["0", "0"]
