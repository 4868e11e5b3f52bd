"""A digital logic simulator in which every gate is a perceptron.

Get a circuit from `example`, `load`, `parse`, the `builders` or a `Netlist`. Then `simulate` it,
print its `truth_table`, `draw` it, or prove it `equivalent` to another.

>>> import circuitnet as cn
>>> cn.simulate(cn.example("full_adder"), a=1, b=1, cin=0)
{'sum': 0, 'cout': 1}

Each name is imported on first use, so that a short job pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from circuitnet import model as _model

__version__ = "0.1.0"

# The public names, by the module that defines them. Type checkers read the same list below.
_HOMES = {
    "builders.networks": ["from_layers"],
    "model.circuit": ["Circuit"],
    "model.encodings": ["Listed", "Signed", "Steps", "with_encodings"],
    "model.errors": ["CircuitError", "CircuitWarning"],
    "model.gates": ["AND", "NAND", "NOR", "NOT", "OR"],
    "model.limits": ["limits"],
    "model.netlist": ["Netlist"],
    "model.neuron": ["Neuron"],
    "model.signal": ["Signal"],
    "formats.api": ["load", "parse", "save"],
    "formats.graphs": ["from_networkx", "to_networkx"],
    "formats.lookup": ["example"],
    "formats.onnx": ["input_bits"],
    "formats.matrices": ["matrices"],
    "simulation.packing": ["pack", "unpack"],
    "simulation.output.vcd": ["save_vcd"],
    "simulation.partial": ["Partial"],
    "simulation.simulator": ["Simulator", "simulate", "trace"],
    "simulation.tables": ["Table"],
    "simulation.streams": ["truth_table"],
    "simulation.traces": ["Trace"],
    "shrinking.api": ["shrink"],
    "transforms.forcing": ["force"],
    "transforms.nand": ["to_nand"],
    "transforms.regrouping": ["regroup"],
    "transforms.two_layer": ["two_layer"],
    "analysis.equivalence.api": ["Verdict", "equivalent"],
    "analysis.minimization": ["minimize"],
    "formats.equations": ["Equations"],
    "diagrams.karnaugh": ["KarnaughMaps", "karnaugh"],
    "analysis.switching": ["activity"],
    "analysis.area": ["cell_area", "cell_counts"],
    "analysis.paths": ["critical_path"],
    "timing.delays": ["with_delays"],
    "diagrams.waves": ["Waves", "waves"],
    "analysis.sweeps": ["sweep"],
    "diagrams.diagram": ["Diagram", "draw"],
    "learn.plots": ["plot"],
}
_PACKAGES = ["builders", "hack", "learn"]

if TYPE_CHECKING:
    from circuitnet import builders as builders
    from circuitnet import hack as hack
    from circuitnet import learn as learn
    from circuitnet.analysis.area import cell_area as cell_area
    from circuitnet.analysis.area import cell_counts as cell_counts
    from circuitnet.analysis.equivalence.api import Verdict as Verdict
    from circuitnet.analysis.equivalence.api import equivalent as equivalent
    from circuitnet.analysis.minimization import minimize as minimize
    from circuitnet.analysis.paths import critical_path as critical_path
    from circuitnet.analysis.sweeps import sweep as sweep
    from circuitnet.analysis.switching import activity as activity
    from circuitnet.builders.networks import from_layers as from_layers
    from circuitnet.diagrams.diagram import Diagram as Diagram
    from circuitnet.diagrams.diagram import draw as draw
    from circuitnet.diagrams.karnaugh import KarnaughMaps as KarnaughMaps
    from circuitnet.diagrams.karnaugh import karnaugh as karnaugh
    from circuitnet.diagrams.waves import Waves as Waves
    from circuitnet.diagrams.waves import waves as waves
    from circuitnet.formats.api import load as load
    from circuitnet.formats.api import parse as parse
    from circuitnet.formats.api import save as save
    from circuitnet.formats.equations import Equations as Equations
    from circuitnet.formats.graphs import from_networkx as from_networkx
    from circuitnet.formats.graphs import to_networkx as to_networkx
    from circuitnet.formats.lookup import example as example
    from circuitnet.formats.matrices import matrices as matrices
    from circuitnet.formats.onnx import input_bits as input_bits
    from circuitnet.learn.plots import plot as plot
    from circuitnet.model.circuit import Circuit as Circuit
    from circuitnet.model.encodings import Listed as Listed
    from circuitnet.model.encodings import Signed as Signed
    from circuitnet.model.encodings import Steps as Steps
    from circuitnet.model.encodings import with_encodings as with_encodings
    from circuitnet.model.errors import CircuitError as CircuitError
    from circuitnet.model.errors import CircuitWarning as CircuitWarning
    from circuitnet.model.gates import AND as AND
    from circuitnet.model.gates import NAND as NAND
    from circuitnet.model.gates import NOR as NOR
    from circuitnet.model.gates import NOT as NOT
    from circuitnet.model.gates import OR as OR
    from circuitnet.model.limits import limits as limits
    from circuitnet.model.netlist import Netlist as Netlist
    from circuitnet.model.neuron import Neuron as Neuron
    from circuitnet.model.signal import Signal as Signal
    from circuitnet.shrinking.api import shrink as shrink
    from circuitnet.simulation.output.vcd import save_vcd as save_vcd
    from circuitnet.simulation.packing import pack as pack
    from circuitnet.simulation.packing import unpack as unpack
    from circuitnet.simulation.partial import Partial as Partial
    from circuitnet.simulation.simulator import Simulator as Simulator
    from circuitnet.simulation.simulator import simulate as simulate
    from circuitnet.simulation.simulator import trace as trace
    from circuitnet.simulation.streams import truth_table as truth_table
    from circuitnet.simulation.tables import Table as Table
    from circuitnet.simulation.traces import Trace as Trace
    from circuitnet.timing.delays import with_delays as with_delays
    from circuitnet.transforms.forcing import force as force
    from circuitnet.transforms.nand import to_nand as to_nand
    from circuitnet.transforms.regrouping import regroup as regroup
    from circuitnet.transforms.two_layer import two_layer as two_layer
else:
    from circuitnet.system.forks import no_fork as _no_fork

    __all__ = sorted([*_PACKAGES, *(name for names in _HOMES.values() for name in names)])

    def __getattr__(name):
        with _no_fork:  # A child forked during an import would inherit that import's lock, held.
            if name in _PACKAGES:
                return import_module(f"{__name__}.{name}")
            for home, names in _HOMES.items():
                if name in names:
                    globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
                    return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__

    def _circuit_svg(circuit):
        return __getattr__("draw")(circuit)._repr_svg_()

    # Python runs this file before any other in the package, also when it unpickles a circuit.
    _model.svg_renderer = _circuit_svg
