"""Random circuits for property tests, and a plain reference that says what they compute."""

from fractions import Fraction

from hypothesis import strategies as st

import circuitnet as cn

numbers = st.one_of(
    st.integers(-3, 3),
    st.fractions(-4, 4, max_denominator=10),
    st.integers(-(2**70), 2**70),
)
plain_names = st.from_regex(r"[a-z][a-z0-9_]{0,4}", fullmatch=True)


@st.composite
def neurons(draw, most_inputs=12):
    """Any weights, with a bias near one of their partial sums so that the output varies."""
    weights = draw(st.lists(numbers, max_size=most_inputs))
    partial = sum(weight for weight in weights if draw(st.booleans()))
    return cn.Neuron(weights, threshold=partial + draw(st.sampled_from([0, -1, Fraction(1, 3)])))


@st.composite
def circuits(draw, names=plain_names, most_neurons=20, widest=5, nesting=1):
    """Gates, arbitrary neurons and parts; outputs may be constants, inputs or each other."""
    net = cn.Netlist(draw(names))
    ports = draw(st.lists(names, min_size=2, max_size=6, unique=True))
    split = draw(st.integers(1, len(ports) - 1))
    bits = [0, 1]
    for name in ports[:split]:
        bits += net.input(name, draw(st.integers(1, widest)))

    def pick(count):  # counted from the end, so that simple examples are deep ones
        return [bits[-draw(st.integers(1, len(bits)))] for _ in range(count)]

    gates = st.sampled_from([cn.NAND, cn.AND, cn.OR, cn.NOR, cn.NOT])
    for neuron in draw(st.lists(gates | neurons(), max_size=most_neurons)):
        bits.append(net.add(neuron, *pick(len(neuron.weights))))
    if nesting and draw(st.booleans()):
        part = draw(circuits(names, most_neurons // 3, widest, nesting - 1))
        for _ in range(draw(st.integers(1, 2))):
            made = net.add(part, *map(pick, part.inputs.values()))
            bits += [bit for bus in (made if isinstance(made, tuple) else [made]) for bit in bus]
    for name in ports[split:]:
        net.output(name, pick(draw(st.integers(1, widest))))
    return net.build()


def reference(circuit, inputs):
    """The outputs for one vector, neuron by neuron in fractions, with no engine involved."""
    values = [0, 1]
    for name, width in circuit.inputs.items():
        values += [int(inputs[name]) >> bit & 1 for bit in range(width)]
    for node in range(circuit.first_neuron, circuit.node_count):
        neuron = circuit.neuron(node)
        terms = zip(neuron.weights, circuit.reads(node).tolist(), strict=True)
        values.append(int(sum(w for w, source in terms if values[source]) + neuron.bias > 0))
    return {
        name: sum(values[node] << bit for bit, node in enumerate(nodes.tolist()))
        for name, nodes in circuit.output_nodes.items()
    }
