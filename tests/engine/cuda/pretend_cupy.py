"""As much of CuPy as the engine uses, on numpy, with `ptx_interpreter.py` to run the kernels.

It tests the kernels' text and everything around them. It cannot test CuPy, a driver or a GPU.
Where CuPy 14 is strict, so is this: it has two devices, which share no arrays and no kernels, and
it stops working in a process that was forked after CUDA started.
"""

import os
import threading
import weakref
from contextlib import nullcontext
from types import ModuleType, SimpleNamespace

import numpy as np

from tests.engine.cuda import ptx_interpreter


class Driver:
    """The state that CUDA keeps for a process."""

    def __init__(self):
        self.started_by, self.has_toolkit = None, True
        self.thread = threading.local()
        self.allocated = self.round_trips = 0  # bytes on the device; waits for its results
        self.loaded = weakref.WeakSet()  # a module is unloaded when its last reference goes

    def start(self):
        self.started_by = self.started_by or os.getpid()
        if self.started_by != os.getpid():
            raise RuntimeError("cudaErrorInitializationError: initialization error")

    def device_count(self):
        self.start()
        return 2

    def present_device(self):
        self.start()
        return getattr(self.thread, "device", 0)


driver = Driver()


class Device:
    def __init__(self, number=None):
        self.id = driver.present_device() if number is None else number

    def __eq__(self, other):
        return self.id == other.id

    def __enter__(self):
        vars(driver.thread).setdefault("before", []).append(driver.present_device())
        driver.thread.device = self.id
        return self

    def __exit__(self, *_):
        driver.thread.device = driver.thread.before.pop()

    def synchronize(self):
        driver.start()


class DeviceArray(np.ndarray):
    def __array_finalize__(self, source):
        self.device_id = getattr(source, "device_id", driver.present_device())

    @property
    def device(self):
        return Device(self.device_id)

    @property
    def __cuda_array_interface__(self):
        return self.__array_interface__

    def __dlpack_device__(self):
        return 2, self.device_id

    def ravel(self):
        """CuPy's is a `reshape`, so it leaves the gaps in an array that is flat already."""
        return self.reshape(-1)

    def get(self, out=None):
        driver.round_trips += 1
        out = np.empty(self.shape, self.dtype) if out is None else out
        assert out.flags.c_contiguous
        out[...] = self
        return out

    def set(self, source):
        assert source.flags.c_contiguous
        self[...] = source


def allocating(function):
    def call(*args, **options):
        result = np.asarray(function(*args, **options)).view(DeviceArray)
        if not any(np.may_share_memory(result, a) for a in args if isinstance(a, np.ndarray)):
            driver.allocated += result.nbytes
        return result

    return call


def compiling(function):
    """An operation whose kernel CuPy compiles, for arrays on the present device."""

    def call(*args, **options):
        if not driver.has_toolkit:
            raise RuntimeError('Failure finding "libnvrtc.so.12": No such file\nand more lines')
        if any(isinstance(a, DeviceArray) and a.device != Device() for a in args):
            raise ValueError("The device where the array resides is different from the current")
        return allocating(function)(*args, **options)

    return call


def asarray(value):
    """It shares the memory of any library's array that is on the present device."""
    if hasattr(value, "__cuda_array_interface__") and not isinstance(value, DeviceArray):
        shared = SimpleNamespace(__array_interface__=value.__cuda_array_interface__, owner=value)
        return np.asarray(shared).view(DeviceArray)
    if isinstance(value, DeviceArray) and value.device == Device():
        return value
    return np.array(value).view(DeviceArray)


def from_dlpack(value):
    with Device(value.__dlpack_device__()[1]):
        return np.from_dlpack(value).view(DeviceArray)


class Module:
    def load(self, image):
        assert isinstance(image, bytes)
        self.name, self.parameter_count, self.instructions = ptx_interpreter.parse(image.decode())
        self.device = Device()
        driver.loaded.add(self)

    def get_function(self, name):
        assert name == self.name
        return Function(self)


class Function:
    def __init__(self, module):
        self.module = module

    def __call__(self, grid, block, arguments):
        if self.module.device != Device():
            raise RuntimeError("CUDA_ERROR_INVALID_HANDLE: invalid resource handle")
        assert len(arguments) == self.module.parameter_count
        for given in arguments:
            is_here = isinstance(given, DeviceArray) and given.device == Device()
            assert is_here or isinstance(given, np.int64)
        ptx_interpreter.run(self.module.instructions, grid[0], block[0], arguments)


def modules():
    """A new `cupy` and `cupyx`, as in a process that has not started CUDA."""
    driver.__init__()
    cupy, cupyx = ModuleType("cupy"), ModuleType("cupyx")
    for name in ("empty", "zeros"):
        setattr(cupy, name, allocating(getattr(np, name)))
    for name in ("full", "arange", "where", "concatenate", "ascontiguousarray", "bitwise_count"):
        setattr(cupy, name, compiling(getattr(np, name)))
    cupy.asarray, cupy.from_dlpack = asarray, from_dlpack
    cupy.ndarray = DeviceArray
    cupy.may_share_memory = np.may_share_memory
    cupy.cuda = SimpleNamespace(
        runtime=SimpleNamespace(getDeviceCount=driver.device_count),
        compiler=SimpleNamespace(CompileException=type("CompileException", (Exception,), {})),
        Device=Device,
        Module=Module,
        Stream=SimpleNamespace(ptds=nullcontext()),
    )
    cupyx.empty_pinned = np.empty
    return {"cupy": cupy, "cupyx": cupyx}
