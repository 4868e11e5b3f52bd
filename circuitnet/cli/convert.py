"""`circuitnet convert`: a circuit in another format."""

import os
import warnings
from typing import Any

import click

from circuitnet.cli import FINE, INTERRUPTED, loading
from circuitnet.cli.messages import complain
from circuitnet.formats.api import format_of, is_verilog, save
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural, printable
from circuitnet.system.files import check_folder, reading, sparing_inputs


class _Weight(click.IntRange):
    """A bound on weights, or `none`, which is kept as 0."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return 0 if str(value).lower() == "none" else super().convert(value, param, ctx)


@click.command("convert")
@click.option("--nand", is_flag=True, help="Make every neuron a two-input NAND.")
@click.option("--two-layer", is_flag=True, help="Make the logic at most two neurons deep.")
@click.option("--shrink", is_flag=True, help="Use as few neurons, or NANDs, as can be found.")
@click.option(
    "--max-weight",
    metavar="N",
    type=_Weight(min=1),
    help="With --shrink: the largest weight or bias, or none.  [default: 255]",
)
@click.option(
    "--max-inputs",
    metavar="N",
    type=click.IntRange(min=2),
    help="With --shrink: the most inputs of a neuron.",
)
@click.option(
    "--max-depth", metavar="N", type=click.IntRange(min=1), help="With --shrink: the most layers."
)
@click.option(
    "--seconds", metavar="S", type=float, help="With --shrink: the time limit.  [default: 30]"
)
@click.option("--seed", metavar="N", type=int, help="With --shrink: for its random choices.")
@loading.circuit
@click.argument("output", metavar="OUT")
def command(
    design: loading.Design, output: str, nand: bool, two_layer: bool, shrink: bool, **options: Any
) -> int:
    """Write a circuit in the format that OUT's extension names.

    Ctrl-C during --shrink writes the smallest circuit so far.

    \b
    Examples:
      circuitnet convert adder:8 adder8.cnet
      circuitnet convert majority majority_nands.cnet --nand
      circuitnet convert adder:8 small.cnet --shrink
    """
    if nand and two_layer:
        raise click.UsageError("choose --nand or --two-layer: two layers of NANDs are too few")
    if shrink and two_layer:
        raise click.UsageError("choose --shrink or --two-layer; --shrink --max-depth 2 does both")
    given = {name: value for name, value in options.items() if value is not None}
    if given and not shrink:
        raise click.UsageError(f"--{min(given).replace('_', '-')} needs --shrink")
    format_of(output, None, "write")
    _refuse_source(output, design)
    with sparing_inputs(output):
        circuit = design.load()
    if shrink:
        check_folder(output)
        if given.get("max_weight") == 0:
            given["max_weight"] = None
        return _save_shrunk(circuit, output, "nands" if nand else "neurons", given)
    if nand:
        from circuitnet.transforms.nand import to_nand

        circuit = to_nand(circuit)
    if two_layer:
        from circuitnet.transforms.two_layer import two_layer as in_two_layers

        circuit = in_two_layers(circuit)
    save(circuit, output)
    return FINE


def _save_shrunk(circuit: Circuit, output: str, into: str, options: dict[str, Any]) -> int:
    from circuitnet.shrinking.api import Interrupted, shrink
    from circuitnet.system.progress import ProgressBar

    kind = "NAND" if into == "nands" else "neuron"

    def show(share: float, count: int) -> None:
        bar.update(f"Shrinking: {plural(count, kind)}", share, 1)

    with warnings.catch_warnings(record=True) as caught, ProgressBar() as bar:
        warnings.simplefilter("always", Interrupted)
        shrunk = shrink(circuit, into, progress=show, **options)
    for each in caught:
        warnings.showwarning(each.message, each.category, each.filename, each.lineno)
    save(shrunk, output)
    complain(
        f"{plural(circuit.neuron_count, 'neuron')}, depth {circuit.depth}"
        f" -> {plural(shrunk.neuron_count, kind)}, depth {shrunk.depth}"
    )
    has_bounds = into == "nands" or any(name.startswith("max_") for name in options)
    if shrunk.neuron_count > circuit.neuron_count and not has_bounds:
        complain("neurons with large weights were split; --max-weight none keeps them whole")
    return INTERRUPTED if any(each.category is Interrupted for each in caught) else FINE


def _refuse_source(output: str, design: loading.Design) -> None:
    """A shell turns `convert *.v` into a command whose OUT is the last of the sources."""
    last = design.specs[-1]
    if all(os.path.isfile(path) and is_verilog(path) for path in (last, output)):
        heading = format_of(output, None, "write").heading
        with reading(output, streamed=True) as file:
            is_ours = file.readline(len(heading)) == heading
        if not is_ours and not os.path.samefile(last, output):
            raise CircuitError(
                f"cannot write {printable(output)}: it may be one of the sources, as it is Verilog"
                " that circuitnet did not write; end the command with a new file's name, or"
                " remove this one first"
            )
