"""Reading a schematic back from its DOT text, as lines and shapes, and checking its geometry."""

import re
from collections import defaultdict
from functools import cache
from itertools import combinations, pairwise
from math import dist

import networkx
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

STATEMENT = re.compile(r'^\t(\S+)( -> \S+)? \[(.*) pos="([^"]*)"\]$', re.MULTILINE)
ATTRIBUTE = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|\S+)')
TOUCHING = 0.2  # DOT rounds to a tenth of a point


class Picture:
    """`wires` are lists of corners and `shapes` closed outlines, by id. y grows downward."""

    def __init__(self, diagram):
        self.scene, self.wires, self.shapes, self.texts = diagram.scene, {}, {}, {}
        self.dots, self.bubbles, self.marks = set(), {}, defaultdict(list)
        for _, is_edge, attributes, pos in STATEMENT.findall(diagram.graph.source):
            style = {key: value.strip('"') for key, value in ATTRIBUTE.findall(attributes)}
            id, role = style.get("id"), style.get("class")
            points = [(float(x), -float(y)) for x, y in re.findall(r"([-\d.]+),([-\d.]+)", pos)]
            if role in ("link", "trunk", "bus"):
                self.wires[id] = points[::3]
                assert set(points) == set(points[::3]), f"{id} is curved"
            elif role == "junction":
                self.dots.add(points[0])
            elif role == "bubble":
                self.bubbles[id.removesuffix("-bubble")] = points[0]
            elif role == "mark":
                self.marks[id.partition("-")[0]].append(flattened(points))
            elif id in self.scene.by_id and is_edge:
                self.shapes[id] = flattened(points)
            elif id in self.scene.by_id:
                x, y = (float(style[side]) * 36 for side in ("width", "height"))
                corners = np.array([(-x, -y), (x, -y), (x, y), (-x, y), (-x, -y)])
                self.shapes[id] = corners + points[0]
            elif role is None and "fontsize" in style and "margin" not in style:
                size = float(style["fontsize"])
                reach = np.array([text_width(style["label"]) * size / 2, 0.4 * size])
                self.texts[id] = points[0] - reach, points[0] + reach

    def middle(self, id):
        return (self.shapes[id].min(axis=0) + self.shapes[id].max(axis=0)) / 2

    def touches(self, point, id):
        """Whether a point lies on an item's outline or marks."""
        lines = [self.shapes[id], *self.marks[id]]
        return min(distance(point, a, b) for line in lines for a, b in pairwise(line)) < 1.1

    def segments(self):
        """Each straight piece of wire, as its line's id and its two ends in order."""
        for id, corners in self.wires.items():
            yield from ((id, *sorted(ends)) for ends in pairwise(corners))


@cache
def text_width(text):
    """Its width in ems in DejaVu Sans, which stands in for Helvetica where that is missing."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=1), False)[0]


def flattened(curves):
    """Points along a path of cubic Bézier curves."""
    t = np.linspace(0, 1, 9)[:, None]
    blend = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([blend @ curves[at : at + 4] for at in range(0, len(curves) - 1, 3)])


def distance(point, a, b):
    along = b - a
    share = np.clip((point - a) @ along / (along @ along or 1), 0, 1)
    return dist(point, a + share * along)


def lies_on(point, low, high):
    return low[0] <= point[0] <= high[0] and low[1] <= point[1] <= high[1]


def assert_well_drawn(diagram):
    """Check every rule of a schematic's geometry, and return the picture."""
    picture = Picture(diagram)
    scene = picture.scene
    net_of = {id: (first.source, first.source_pin) for id, (first, *_) in scene.trunks.items()}
    for link in scene.links:
        net_of[link.id] = net_of[f"{link.id}-bus"] = link.source, link.source_pin
    assert picture.shapes.keys() == scene.by_id.keys()
    segments = [*picture.segments()]
    for id, low, high in segments:
        assert low[0] == high[0] or low[1] == high[1], f"{id} slopes"
    assert_joined_as_the_links_say(picture, segments, net_of)
    assert_dots_mark_the_branches(picture, segments, net_of)
    assert_shapes_are_clear(picture, segments)
    return picture


def assert_joined_as_the_links_say(picture, segments, net_of):
    """Wires that touch are one net, and each net runs from its source to each of its targets."""
    touching = networkx.empty_graph(picture.wires)
    for (one, a, b), (other, c, d) in combinations(segments, 2):
        if any(lies_on(p, c, d) for p in (a, b)) or any(lies_on(p, a, b) for p in (c, d)):
            assert net_of[one] == net_of[other], f"{one} touches {other}"
            touching.add_edge(one, other)
        for across in (0, 1) if net_of[one] != net_of[other] else ():
            if a[across] == b[across] and c[across] == d[across] and abs(a[across] - c[across]) < 5:
                along = 1 - across
                assert b[along] < c[along] or d[along] < a[along], f"{one} runs along {other}"
    for ids in networkx.connected_components(touching):
        [(source, _)] = {net_of[id] for id in ids}
        starts = [picture.wires[id][0] for id in ids]
        if source in picture.bubbles:
            assert any(abs(dist(start, picture.bubbles[source]) - 4) < TOUCHING for start in starts)
        else:
            assert any(picture.touches(start, source) for start in starts), f"{ids} has no source"
    assert networkx.number_connected_components(touching) == len(set(net_of.values()))
    for link in picture.scene.links:
        end = np.array(picture.wires[link.id][-1])
        assert (link.id in picture.bubbles) == link.is_inverted
        if link.is_inverted:
            end = 2 * np.array(picture.bubbles[link.id]) - end
        assert picture.touches(end, link.target), f"{link.id} misses its target"


def assert_dots_mark_the_branches(picture, segments, net_of):
    by_net, branches = defaultdict(list), set()
    for id, low, high in segments:
        by_net[net_of[id]].append((low, high))
    for pieces in by_net.values():
        for x, y in {end for piece in pieces for end in piece}:
            steps = (x - 0.05, y), (x + 0.05, y), (x, y - 0.05), (x, y + 0.05)
            if sum(any(lies_on(step, *piece) for piece in pieces) for step in steps) > 2:
                branches.add((x, y))
    assert picture.dots == branches


def assert_shapes_are_clear(picture, segments):
    """No wire enters a shape or strikes out text, and no two shapes or texts meet."""
    bounds = {id: (line.min(axis=0), line.max(axis=0)) for id, line in picture.shapes.items()}
    for boxes in (bounds, picture.texts):
        corners = np.array([*boxes.values()]).reshape(-1, 2, 2)
        for id, (least, most) in boxes.items():
            meeting = ((corners[:, 0] <= most) & (corners[:, 1] >= least)).all(axis=1)
            assert meeting.sum() == 1, f"{id} meets another"
    lows, highs = (np.array([each[end] for each in segments]).reshape(-1, 2) for end in (1, 2))
    for id, (least, most) in picture.texts.items():
        assert not ((lows < most) & (highs > least)).all(axis=1).any(), f"a wire crosses {id}"
    for item, (least, most) in bounds.items():
        for index in np.flatnonzero(((lows < most) & (highs > least)).all(axis=1)):
            id, low, high = segments[index]
            points = np.linspace(low, high, int(dist(low, high)) + 2)[1:-1]
            inside = points[Path(picture.shapes[item]).contains_points(points)]
            assert all(picture.touches(point, item) for point in inside), f"{id} crosses {item}"
