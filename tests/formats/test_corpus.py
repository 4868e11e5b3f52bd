"""Public benchmark circuits, against integer arithmetic, ABC and Yosys."""

import math
import random
import re

import pytest

import circuitnet as cn
from tests.formats.oracles import check_against_abc, random_rows, run, simulate_bits


def numbers(bits, seed, count=100):
    draw = random.Random(seed)
    return [0, 2**bits - 1, *(draw.getrandbits(bits) for _ in range(count))]


def test_the_epfl_adder_adds(corpus):
    a, b = numbers(128, 1), numbers(128, 2)
    outputs = cn.simulate(cn.load(corpus / "epfl/adder.aig"), a=a, b=b)
    found = list(zip(outputs["cOut"], outputs["f"], strict=True))
    assert found == [divmod(x + y, 2**128) for x, y in zip(a, b, strict=True)]


def test_the_epfl_multiplier_multiplies(corpus):
    a, b = numbers(64, 1), numbers(64, 2)
    products = cn.simulate(cn.load(corpus / "epfl/multiplier.aig"), a=a, b=b)["f"]
    assert products.tolist() == [x * y for x, y in zip(a, b, strict=True)]


def test_c6288_multiplies(corpus):
    circuit = cn.load(corpus / "iscas85/c6288.bench")
    *low, bit_31, bit_30 = circuit.outputs  # the file lists the top two bits the other way round
    for a, b in zip(numbers(16, 1, 20), numbers(16, 2, 20), strict=True):
        vector = {name: (a | b << 16) >> bit & 1 for bit, name in enumerate(circuit.inputs)}
        outputs = cn.simulate(circuit, vector)
        assert sum(outputs[name] << bit for bit, name in enumerate([*low, bit_30, bit_31])) == a * b


def test_hyp_loads_runs_and_saves(corpus, tmp_path):
    circuit = cn.load(corpus / "epfl/hyp.aig")
    a, b = numbers(127, 1, 5), numbers(127, 2, 5)
    lengths = [math.isqrt(x * x + y * y) for x, y in zip(a, b, strict=True)]
    assert cn.simulate(circuit, a=a, b=b)["hypotenuse"].tolist() == lengths
    cn.save(circuit, tmp_path / "hyp.cnet")
    assert (tmp_path / "hyp.cnet").read_text().count("\n") > circuit.neuron_count


def as_blif(circuit):
    """The circuit's neurons as truth tables, so that no reader or engine of ours is involved."""

    def bits(ports):
        return [
            (f"{name}[{bit}]" if len(nodes) > 1 else name, node)
            for name, nodes in ports.items()
            for bit, node in enumerate(nodes.tolist())
        ]

    def rows(neuron):
        width = len(neuron.weights)
        every = [f"{row:0{width}b}" for row in range(2**width)]
        ones, zeros = ([r for r in every if neuron(*map(int, r)) == value] for value in (1, 0))
        return "\n".join(min([f"{r} 1" for r in ones], [f"{r} 0" for r in zeros], key=len))

    tables = [rows(neuron) for neuron in circuit.neurons]
    inputs, outputs = dict(bits(circuit.input_nodes)), dict(bits(circuit.output_nodes))
    lines = [".model ours", f".inputs {' '.join(inputs)}", f".outputs {' '.join(outputs)}"]
    lines += [".names @0\n.names @1\n1", *(f".names {k} @{n}\n1 1" for k, n in inputs.items())]
    for node, kind in enumerate(circuit.kinds.tolist(), circuit.first_neuron):
        reads = "".join(f"@{source} " for source in circuit.reads(node).tolist())
        lines.append(f".names {reads}@{node}\n{tables[kind]}")
    lines += [f".names @{n} {name}\n1 1" for name, n in outputs.items() if name not in inputs]
    return "\n".join([*lines, ".end\n"])


ISCAS = [17, 432, 499, 880, 1355, 1908, 2670, 3540, 5315, 6288, 7552]
EPFL = "adder arbiter bar cavlc ctrl div i2c int2float log2 mem_ctrl multiplier sin voter"


@pytest.mark.parametrize(
    "name", [f"iscas85/c{n}.bench" for n in ISCAS] + [f"epfl/{n}.aig" for n in EPFL.split()]
)
def test_abc_proves_that_it_reads_the_same_circuit(corpus, program, tmp_path, name):
    abc = program("berkeley-abc", "yosys-abc", "abc")
    (tmp_path / "ours.blif").write_text(as_blif(cn.load(corpus / name)))
    assert "are equivalent" in run(abc, "-c", f'cec "{corpus / name}" ours.blif', folder=tmp_path)


def test_the_luts_that_abc_writes_are_read_as_it_meant(corpus, program, tmp_path):
    abc, original = program("berkeley-abc", "yosys-abc", "abc"), corpus / "epfl/ctrl.aig"
    run(abc, "-c", f'read "{original}"; if -K 6; write_bench luts.bench', folder=tmp_path)
    assert "LUT" in (tmp_path / "luts.bench").read_text()
    (tmp_path / "ours.blif").write_text(as_blif(cn.load(tmp_path / "luts.bench")))
    assert "are equivalent" in run(abc, "-c", f'cec "{original}" ours.blif', folder=tmp_path)


@pytest.mark.parametrize("name", ["and", "buffer", "inverter", "or", "xor1", "xorxormiter"])
def test_yosys_reads_the_same_circuit_from_text(corpus, program, tmp_path, name):
    circuit = cn.load(corpus / f"aiger/{name}.aag")
    script = f'read_aiger -module_name m "{corpus}/aiger/{name}.aag"; write_aiger theirs.aig'
    run(program("yosys"), "-p", script, folder=tmp_path)
    (tmp_path / "ours.blif").write_text(as_blif(circuit))
    abc = program("berkeley-abc", "yosys-abc", "abc")
    assert "are equivalent" in run(abc, "-c", "cec -n theirs.aig ours.blif", folder=tmp_path)


@pytest.mark.parametrize("format", ["aag", "aig"])
def test_what_yosys_writes_is_read_with_its_buses(program, tmp_path, format):
    verilog = "module m(input [7:0] a, b, output [15:0] y); assign y = a * b + 3; endmodule"
    (tmp_path / "m.v").write_text(verilog)
    write = f"write_aiger -symbols {'-ascii' * (format == 'aag')} m.{format}"
    run(program("yosys"), "-p", f"read_verilog m.v; techmap; aigmap; {write}", folder=tmp_path)
    a, b = numbers(8, 1), numbers(8, 2)
    found = cn.simulate(cn.load(tmp_path / f"m.{format}"), a=a, b=b)["y"]
    assert found.tolist() == [x * y + 3 for x, y in zip(a, b, strict=True)]


def files(corpus, pattern):
    found = sorted(corpus.glob(pattern))
    assert found
    return found


@pytest.mark.parametrize("pattern", ["*/*.bench", "*/*.blif", "epfl/*.aig"])
def test_abc_simulates_each_file_as_we_do(corpus, program, tmp_path, pattern):
    for path in files(corpus, pattern):
        check_against_abc(
            program("berkeley-abc", "yosys-abc", "abc"), cn.load(path), path, tmp_path
        )


def test_abc_simulates_each_pla_as_we_do(corpus, program, tmp_path):
    abc = program("berkeley-abc", "yosys-abc", "abc")
    for path in files(corpus, "*/*.pla"):
        # ABC wants one cube to a line, in two words, and misreads `.type fr`.
        text = re.sub("#.*", "", path.read_text())
        i, o = (int(re.search(rf"\.{side} +(\d+)", text)[1]) for side in "io")
        cubes = re.findall(f"(.{{{i}}})(.{{{o}}})", re.sub(r"\..*|[\s|]", "", text))
        rows = [f"{a.replace('2', '-')} {re.sub('[^1]', '0', b)}" for a, b in cubes]
        heading = re.findall(r"\.(?:i|o|ilb|ob) .*", text)
        (tmp_path / "tidy.pla").write_text("\n".join([*heading, *rows, ".e\n"]))
        check_against_abc(abc, cn.load(path), "tidy.pla", tmp_path, cycles=300)


def with_everything_as_outputs(data):
    """An AIGER file whose properties and next states are outputs too, which any tool can read."""
    header, rest = data.split(b"\n", 1)
    kind, *counts = header.split()
    m, i, latches, o, a, b, c, j, f = [*map(int, counts), 0, 0, 0, 0][:9]
    given = latches + i * (kind == b"aag")
    *lines, rest = rest.split(b"\n", given + o + b + c + j)
    sizes, lines = lines[len(lines) - j :], lines[: len(lines) - j]
    *more, rest = rest.split(b"\n", sum(map(int, sizes)) + f)
    lines += more + [line.split()[kind == b"aag"] for line in lines[given - latches : given]]
    if kind == b"aag":
        gates = b"".join(rest.splitlines(keepends=True)[:a])
    else:
        gates = re.match(rb"(?:[\x80-\xff]*[\x00-\x7f]){%d}" % (2 * a), rest)[0]
    header = b"%b %d %d %d %d %d" % (kind, m, i, latches, len(lines) - given, a)
    return b"\n".join([header, *lines, gates])


def test_each_aiger_example_runs_as_in_abc_or_yosys(corpus, program, tmp_path):
    abc = program("berkeley-abc", "yosys-abc", "abc")
    for path in files(corpus, "aiger/*"):
        plain = tmp_path / f"plain{path.suffix}"
        plain.write_bytes(with_everything_as_outputs(path.read_bytes()))
        circuit, exposed = cn.load(path), cn.load(plain)
        rows = random_rows(sum(circuit.inputs.values()), 32)
        pairs = zip(simulate_bits(circuit, rows), simulate_bits(exposed, rows), strict=True)
        assert all(longer.startswith(row) for row, longer in pairs)
        if path.suffix == ".aag":
            script = "read_aiger -module_name m plain.aag; aigmap; write_aiger plain.aig"
            run(program("yosys"), "-p", script, folder=tmp_path)
        if exposed.outputs:
            check_against_abc(abc, exposed, "plain.aig", tmp_path, by_name=False)
