"""A child of `fork` can simulate, whatever another thread was in the middle of."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, sys, threading, time
import circuitnet as cn, numpy
eager = "numpy.ma" in sys.modules

def count():
    simulator = cn.Simulator(cn.builders.counter(8), "jit")
    assert simulator.run(10, {"d": 0, "load": 0, "enable": 1}) == {"q": 9}
    assert cn.Simulator(cn.builders.adder(8), "jit").simulate(a=[3], b=4)["sum"] == 7
    assert "numpy.ma" not in sys.modules or eager

def linger(frame, event, _):
    code = frame.f_code
    if not inside.is_set() and f"{code.co_filename}:{code.co_name}".endswith(sys.argv[1]):
        inside.set()
        time.sleep(0.3)

inside = threading.Event()
threading.settrace(linger)
threading.Thread(target=count).start()
assert inside.wait(60)
if not os.fork():
    signal.alarm(20)
    count()
    os._exit(0)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.parametrize(
    "place",
    [
        "simulation/simulator.py:<module>",
        "llvmlite/binding/__init__.py:<module>",
        "engine/state.py:addresses",
        "engine/native/llvm.py:_parse",
    ],
)
def test_forking_while_another_thread_imports_caches_or_compiles(place):
    subprocess.run([sys.executable, "-c", SCRIPT, place], timeout=120, check=True)
