"""Pictures of dense networks, and of neurons' weights."""

import re
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_hex

import circuitnet as cn
from circuitnet.diagrams.networks.images import weights_picture
from circuitnet.diagrams.networks.picture import network_picture
from circuitnet.diagrams.render.canvas import FIRES, NEGATIVE, POSITIVE


def network(*sizes, density=1.0, **options):
    rng = np.random.default_rng(0)
    shapes = list(pairwise(sizes))
    matrices = [rng.integers(-3, 4, shape) * (rng.random(shape) < density) for shape in shapes]
    return cn.from_layers(matrices, [0] * len(shapes), **options), matrices


def drawn(diagram, kind):
    axes = network_picture(diagram.network, diagram.trace)
    return [each for each in axes.get_children() if isinstance(each, kind)]


@pytest.mark.parametrize(
    "circuit",
    [
        network(4, 8, 3)[0],
        network(64, 1)[0],
        network(64, 16, 10, argmax=True)[0],
        network(30, 100, argmax=True)[0],
        network(784, 64, 10, density=0.05)[0],
        network(5000, 3)[0],
    ],
)
def test_a_dense_network_is_recognised_by_its_shape(circuit):
    diagram = cn.draw(circuit, {"x": 5})
    assert "network view" in repr(diagram)
    assert f"y = {cn.simulate(circuit, x=5)['y']}" in diagram._repr_svg_()


@pytest.mark.parametrize(
    "circuit",
    [
        network(2, 2, 1)[0],
        cn.builders.adder(8),
        cn.two_layer(cn.builders.adder(3)),
        cn.parse(f"circuit wide(a[40]) -> y\ny = nand({', '.join(f'a[{i}]' for i in range(40))})"),
    ],
)
def test_gates_and_very_small_networks_keep_their_views(circuit):
    assert cn.draw(circuit).network is None


@pytest.mark.parametrize("option", [{"expand": "all"}, {"overview": True}, {"labels": "full"}])
def test_an_option_brings_back_the_other_views(option):
    assert cn.draw(network(4, 8, 3)[0], **option).network is None


def test_each_weight_but_zero_is_a_line_in_the_colour_of_its_sign():
    circuit, matrices = network(4, 8, 3)
    diagram = cn.draw(circuit)
    heights = [dots.get_offsets()[:, 1].tolist() for dots in drawn(diagram, PathCollection)]
    signs = {POSITIVE["color"]: 1, NEGATIVE["color"]: -1}
    for layer, lines in zip(range(2), drawn(diagram, LineCollection), strict=True):
        found = np.zeros_like(matrices[layer])
        for (start, end), colour in zip(lines.get_segments(), lines.get_colors(), strict=True):
            place = heights[layer].index(start[1]), heights[layer + 1].index(end[1])
            found[place] = signs[to_hex(colour)]
        assert (found == np.sign(matrices[layer])).all()


def test_too_many_lines_become_a_heat_map_and_firing_dots_are_filled():
    circuit, (first, second) = network(64, 16, 10)
    diagram = cn.draw(circuit, {"x": 0xF0F1})
    (image,) = network_picture(diagram.network, None).images
    assert np.allclose(image.get_array(), first.T / 3)
    bits = np.array([0xF0F1 >> at & 1 for at in range(64)])
    expected = [bits > 0, bits @ first > 0, (bits @ first > 0) @ second > 0]
    dots = drawn(diagram, PathCollection)
    filled = [[to_hex(colour) == FIRES for colour in each.get_facecolors()] for each in dots]
    assert filled == [layer.tolist() for layer in expected]


def test_the_picture_of_a_million_weights_is_small():
    assert len(cn.draw(network(1000, 1000, 10)[0])._repr_svg_()) < 1_000_000


def test_a_neuron_is_an_image_with_its_zero_weights_in_place():
    circuit, (first, second) = network(36, 16, 4, density=0.7)
    for name, shape, expected in [
        ("layer1[3]", None, first[:, 3].reshape(6, 6)),
        ("layer1[3]", (3, 10), first[:30, 3].reshape(3, 10)),
        ("y[1]", None, second[:, 1].reshape(4, 4)),
    ]:
        image = weights_picture(cn.draw(circuit, weights=name, shape=shape).network, None).images[0]
        assert np.allclose(image.get_array(), expected / abs(expected).max())


def test_names_stay_text_and_a_note_names_an_unnamed_neuron():
    net = cn.Netlist(r"$\bad{$ <b>")
    x = net.input("x", 30)
    net.output("$y^$", net.add(cn.NOT, net.add(cn.Neuron(range(-15, 15)), *x)))
    svg = cn.draw(circuit := net.build())._repr_svg_()
    assert "$y^$" in svg
    name = re.search(r"neuron is called (\S+)\.", svg)[1]
    assert "bias 0" in cn.draw(circuit, weights=name)._repr_svg_()


@pytest.mark.parametrize(
    ("format", "start"),
    [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph"), ("html", b"<!")],
)
def test_a_network_is_saved_in_every_format(format, start, tmp_path):
    cn.draw(network(4, 8, 3)[0]).save(path := tmp_path / f"net.{format}")
    assert path.read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "x[0]"}, "'x.0.' is not a neuron"),
        ({"weights": "layer1"}, r"not of 80; name a slice, such as layer1\[0:16\]"),
        ({"weights": "y", "shape": (9, 9)}, "9 × 9 is too large for 80 inputs"),
        ({"weights": "y", "shape": 9}, "a number of rows and one of columns"),
        ({"weights": "y", "overview": True}, "no other option"),
        ({"shape": (2, 2), "overview": True}, "shape is only for"),
    ],
)
def test_a_wrong_request_for_weights_is_explained(options, message):
    with pytest.raises(cn.CircuitError, match=message):
        cn.draw(network(9, 80, 2)[0], **options)
