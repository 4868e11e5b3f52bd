"""Compiling LLVM's intermediate representation (IR), through llvmlite.

`Code` turns IR text into machine code for this processor, and owns that code. `to_ptx` turns it
into assembly for a GPU. Every call of LLVM holds `no_fork`, since a child that was forked in the
middle of one would inherit its locks held.
"""

from __future__ import annotations

import os
import weakref
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as llvm
import numpy as np

from circuitnet.system.forks import no_fork

_GPU = "nvptx64-nvidia-cuda"


@dataclass(frozen=True)
class Processor:
    """What code may use. Setting CIRCUITNET_AVX512=0 leaves out AVX-512 where there is any."""

    name: str
    features: str

    @staticmethod
    def host() -> Processor:
        return _host(os.environ.get("CIRCUITNET_AVX512") != "0")

    @property
    def has_avx512(self) -> bool:
        return "+avx512f" in self.features.split(",")

    @property
    def has_byte_permutes(self) -> bool:
        """Whether it has AVX-512 VBMI, which came with Ice Lake and Zen 4."""
        return {"+avx512bw", "+avx512vbmi"} <= set(self.features.split(","))

    @property
    def has_avx2(self) -> bool:
        return "+avx2" in self.features.split(",")

    @property
    def lanes(self) -> int:
        """The 64-bit words in a vector register."""
        return 8 if self.has_avx512 else 4 if self.has_avx2 else 2


@cache
def _host(allow_avx512: bool) -> Processor:
    with no_fork:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        llvm.initialize_native_asmparser()
        name, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    if not allow_avx512:
        features = features.replace("+avx512", "-avx512").replace("+avx10", "-avx10")
    return Processor(name, features)


class Code:
    """Compiled functions. Their addresses are good for only as long as this object lives."""

    def __init__(self, processor: Processor) -> None:
        with no_fork:
            # Level 1 selects instructions well; more, or any IR pass, only adds compile time.
            machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
                cpu=processor.name, features=processor.features, opt=1, jit=True
            )
            # A context of its own, so that all that LLVM keeps is freed with the engine.
            self._context = llvm.create_context()
            self._engine = llvm.create_mcjit_compiler(self._parse(""), machine)
        # The collector would free them in any order, and an engine must not outlive its context.
        # It also calls finalizers before the `__del__` methods and `finally` blocks of the same
        # garbage, which may still run this code. An array, which it does not track, goes last.
        self._lifetime = np.empty(0)
        weakref.finalize(self._lifetime, _close, self._engine, self._context).atexit = False

    def add(self, name: str, text: str) -> int:
        """Compile a module, and return the address of its function `name`."""
        with no_fork:
            self._engine.add_module(self._parse(text))
            self._engine.finalize_object()
            return int(self._engine.get_function_address(name))

    def _parse(self, text: str) -> llvm.ModuleRef:
        module = llvm.parse_assembly(text, context=self._context)
        module.triple = llvm.get_process_triple()
        return module


def to_ptx(text: str) -> str:
    """A module as PTX, which a driver compiles for any GPU from Turing on."""
    with no_fork:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        machine = llvm.Target.from_triple(_GPU).create_target_machine(cpu="sm_75", opt=1)
        with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
            module.triple, module.data_layout = _GPU, str(machine.target_data)
            return str(machine.emit_assembly(module))


def _close(engine: llvm.ExecutionEngine, context: llvm.ContextRef) -> None:
    engine.close()
    context.close()
