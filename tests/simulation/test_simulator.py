import gc
import multiprocessing
import pickle
import random
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import circuitnet as cn
from circuitnet.builders import adder, full_adder

every_engine = pytest.mark.parametrize("engine", ["layers", "tape", "jit"])


def wire(width):
    net = cn.Netlist("wire")
    net.output("y", net.input("x", width))
    return net.build()


def test_integers_give_python_integers():
    result = cn.simulate(full_adder(), {"a": True}, b=np.int8(1), cin=0.0)
    assert result == {"sum": 0, "cout": 1}
    assert {type(value) for value in result.values()} == {int}


def test_a_neuron_is_a_circuit():
    assert cn.simulate(cn.NAND, x1=[0, 0, 1, 1], x2=[0, 1, 0, 1])["y"].tolist() == [1, 1, 1, 0]


@every_engine
@pytest.mark.parametrize("width", [1, 7, 8, 9, 31, 32, 33, 63, 64, 65, 128, 200])
def test_any_width_adds_like_python(engine, width):
    rng = random.Random(width)
    a, b = ([2**width - 1, 0, *(rng.getrandbits(width) for _ in range(600))] for _ in "ab")
    result = cn.Simulator(adder(width), engine).simulate(a=a, b=b)
    assert result["sum"].dtype == (np.int64 if width < 64 else np.uint64 if width == 64 else object)
    assert result["sum"].tolist() == [(x + y) % 2**width for x, y in zip(a, b, strict=True)]
    assert result["carry"].tolist() == [(x + y) >> width for x, y in zip(a, b, strict=True)]


@every_engine
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"])
@pytest.mark.parametrize("width", [1, 5, 8, 32, 63, 64, 70])
def test_each_type_is_taken_up_to_the_edge_of_the_port_and_no_further(engine, dtype, width):
    simulator, info = cn.Simulator(wire(width), engine), np.iinfo(dtype)
    least, most = -(2 ** (width - 1)) if width > 1 else 0, 2**width - 1
    for value in {least - 1, least, 0, most, most + 1, info.min, info.max}:
        if not info.min <= value <= info.max:
            continue
        x = np.zeros(5000, dtype)
        x[4700] = value
        if least <= value <= most:
            assert simulator.simulate(x=x)["y"][4699:4702].tolist() == [0, value % 2**width, 0]
        else:
            with pytest.raises(cn.CircuitError, match=f"input 'x' is {value} at index 4700"):
                simulator.simulate(x=x)


@every_engine
@pytest.mark.parametrize("dtype", ["u1", "i2", "i8"])
def test_a_value_too_large_is_found_wherever_it_lies(engine, dtype):
    simulator = cn.Simulator(wire(3), engine)
    for index in range(0, 1100, 7):
        x = np.zeros(1100, dtype)
        x[index] = 8
        with pytest.raises(cn.CircuitError, match=f"is 8 at index {index}"):
            simulator.simulate(x=x)


@every_engine
def test_shapes_are_kept_whatever_the_layout_and_scalars_broadcast(engine):
    a = np.arange(24_000).reshape(40, 30, 20)
    simulator = cn.Simulator(adder(16), engine)
    for view in (a, a.T, a[::-1, ::2], a.ravel()[::-3], a[:0], np.broadcast_to(a[0], a.shape)):
        np.testing.assert_equal(simulator.simulate(a=view, b=-1)["sum"], (view - 1) % 2**16)


@every_engine
@pytest.mark.parametrize(
    ("width", "dtype"), [(1, "u1"), (8, "u1"), (9, "u2"), (32, "u4"), (33, "u8")]
)
def test_compact_gives_the_smallest_unsigned_type(engine, width, dtype):
    x = np.random.default_rng(0).integers(2**width, size=777)
    y = cn.Simulator(wire(width), engine, compact=True).simulate(x=x)["y"]
    assert y.dtype == dtype
    np.testing.assert_equal(y, x)


def test_a_list_that_numpy_would_round_stays_exact():
    assert cn.simulate(wire(64), x=[2**63 + 1, 1])["y"].tolist() == [2**63 + 1, 1]


def test_a_data_frame_is_a_mapping():
    frame = pd.DataFrame({"a": [1.0, 200.0], "b": [True, False]})
    assert cn.simulate(adder(8), frame)["sum"].tolist() == [2, 200]


@every_engine
def test_probes_follow_the_outputs(engine):
    simulator = cn.Simulator(adder(4), engine, probes=["full_adder[*].cout", "a[1:3]"])
    result = simulator.simulate(a=[0b0111], b=[0b0001])
    assert {name: values.tolist() for name, values in result.items()} == {
        "sum": [8],
        "carry": [0],
        "full_adder[0].cout": [1],
        "full_adder[1].cout": [1],
        "full_adder[2].cout": [0],
        "a[1:3]": [3],
    }


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"a": 1}, "needs a value for input 'b'"),
        ({"a": 1, "B": 1}, "has no input 'B'; did you mean 'b'"),
        ({"a": 256, "b": 0}, r"'a' is 256, which does not fit in 8 bits \(-128 to 255\)"),
        ({"a": [1], "b": -129}, "'b' is -129"),
        ({"a": [1, 2**80], "b": 0}, "at index 1, which does not fit"),
        ({"a": 0.5, "b": 0}, "whole number, not 0.5"),
        ({"a": Fraction(1, 2), "b": 0}, "whole number"),
        ({"a": np.array([1, np.nan]), "b": 0}, "whole number, not nan"),
        ({"a": pd.array([1, None]), "b": 0}, "whole number"),
        ({"a": np.ma.array([1, 2], mask=[0, 1]), "b": 0}, "masked"),
        ({"a": "1", "b": 0}, "whole number, not '1'"),
        ({"a": [1, 2], "b": [1]}, "must have the same shape"),
        ([1, 2], "inputs are given by name"),
    ],
)
def test_bad_inputs_are_named(inputs, message):
    with pytest.raises(cn.CircuitError, match=message):
        cn.simulate(adder(8), inputs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "JIT"}, "did you mean 'jit'"),
        ({"threads": 0}, "threads is a whole number"),
        ({"probes": ["cary"]}, "did you mean 'carry'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(cn.CircuitError, match=message):
        cn.Simulator(adder(8), **options)


def test_results_beyond_the_limit_are_refused_before_they_are_allocated():
    with pytest.raises(cn.CircuitError, match="result_bytes"):
        cn.simulate(adder(8), a=np.broadcast_to(1, 10**11), b=1)


@every_engine
def test_packed_words_hold_a_vector_in_each_bit(engine):
    simulator = cn.Simulator(cn.NAND, engine)
    words = np.array([[0b0011, 1 << 63], [0b0101, 1 << 63]], np.uint64)
    assert simulator.simulate_packed(words).tolist() == [[2**64 - 2, 2**63 - 1]]
    assert cn.pack(cn.NAND, x1=[1, 1, 0, 0], x2=[1, 0, 1, 0]).tolist() == [[0b0011], [0b0101]]


@every_engine
def test_pack_simulate_unpack_adds_in_any_layout_and_in_place(engine):
    a, b = np.random.default_rng(0).integers(2**20, size=(2, 40_001))
    simulator, words = cn.Simulator(adder(70), engine), cn.pack(adder(70), a=a, b=b)
    for result in (
        simulator.simulate_packed(np.asfortranarray(words)),
        simulator.simulate_packed(words, np.empty((626, 71), np.uint64).T),
        simulator.simulate_packed(words, words[:71, ::-1]),
    ):
        assert cn.unpack(adder(70), result, len(a))["sum"].tolist() == (a + b).tolist()


@pytest.mark.parametrize("words", [[[1], [1]], np.ones((2, 1)), np.ones((3, 1), np.uint64)])
def test_packed_words_of_the_wrong_kind_are_refused(words):
    with pytest.raises(cn.CircuitError, match=r"must be an array uint64\[2, n\]"):
        cn.Simulator(cn.NAND).simulate_packed(words)


def adds_right(simulator, seed):
    a, b = np.random.default_rng(seed).integers(2**31, size=(2, 1_500_000))
    return np.array_equal(simulator.simulate(a=a, b=b)["sum"], a + b)


def test_many_threads_share_a_simulator():
    simulator = cn.Simulator(adder(32), threads=3)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(adds_right, [simulator] * 6, range(6)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.unix("fork")
def test_a_simulator_survives_fork_and_pickling():
    simulator = cn.Simulator(adder(32), "jit", threads=2)
    assert adds_right(simulator, 0)
    assert adds_right(pickle.loads(pickle.dumps(simulator)), 1)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: exit(0 if adds_right(simulator, 2) else 1)
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@every_engine
def test_memory_beyond_the_results_does_not_grow_with_the_vectors(engine):
    simulator = cn.Simulator(adder(4), engine, threads=1, compact=True)

    def extra(count):
        a = np.ones(2 * count, np.uint8)[::2]
        tracemalloc.start()
        simulator.simulate(a=a, b=1)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak - 2 * count

    assert extra(2_000_000) + 100_000 > extra(20_000_000)


def test_compiled_code_dies_with_its_circuit():
    circuit = wire(8)
    cn.simulate(circuit, x=np.zeros(10**6, int))
    alive = weakref.ref(circuit)
    del circuit
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("engine", ["tape", "jit"])
def test_a_finalizer_can_use_a_simulator_that_is_collected_with_it(engine):
    sums = []

    class Device:
        def __del__(self):
            sums.append(self.simulator.simulate(a=3, b=4)["sum"])

    device = Device()
    device.itself, device.simulator = device, cn.Simulator(cn.builders.adder(8), engine)
    device.simulator.simulate(a=1, b=1)
    machine_code = device.simulator._setup.clocked._final._code._engine
    del device
    gc.collect()
    assert sums == [7]
    assert machine_code.closed


def test_probes_may_be_none_but_not_a_number():
    assert cn.Simulator(cn.NOT, probes=None).simulate(x1=0) == {"y": 1}
    with pytest.raises(cn.CircuitError, match="name is text"):
        cn.Simulator(cn.NOT, probes=3)


@every_engine
def test_hundreds_of_ports_each_keep_their_own_value(engine):
    rng, net = random.Random(1), cn.Netlist("delays")
    widths = {f"p{k}": rng.choice([1, 2, 7, 9, 65]) for k in range(300)}
    for name, width in widths.items():
        net.output(f"old_{name}", net.dff(net.input(name, width)))
    simulator = cn.Simulator(net.build(), engine)
    values = {name: rng.getrandbits(w) - (w > 1 and 2 ** (w - 1)) for name, w in widths.items()}
    expected = {f"old_{name}": value % 2 ** widths[name] for name, value in values.items()}
    assert simulator.settle(values) == dict.fromkeys(expected, 0)
    simulator.tick()
    assert simulator.simulate(values) == expected
    assert {name: column[0] for name, column in simulator.record(1).items()} == expected
    with pytest.raises(cn.CircuitError, match=r"'p299' is .* does not fit"):
        simulator.simulate(values | {"p299": 2**65})
    with pytest.raises(cn.CircuitError, match="has no input 'other'"):
        simulator.settle(values, other=1)
