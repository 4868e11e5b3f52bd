"""Placing a scene on the page by Sugiyama's method for layered graphs.

The method (Sugiyama, Tagawa and Toda, 1981) has these phases:

1. Cycle removal and layer assignment give each item a column. A scene already has its columns:
   they are the neurons' layers, or else come from scene/layer_assignment.py.
2. Normalization (normalization.py) splits long links, so that each joins neighbouring columns.
3. Crossing minimization (crossing_minimization.py) orders each column from top to bottom.
4. Coordinate assignment (coordinate_assignment.py) turns that order into positions.
5. In a schematic, edge routing (wires.py and channel_routing.py) gives the wires right angles.
   Phases 3 to 5 are then run several times, and tidiness.py picks the best result.

Before any of them, boxes.py works out how large each item is, or symbols.py does for a schematic.
"""

from collections.abc import Mapping

from circuitnet.diagrams.layout.boxes import Box
from circuitnet.diagrams.layout.coordinate_assignment import Layout, assign_coordinates
from circuitnet.diagrams.layout.crossing_minimization import minimize_crossings
from circuitnet.diagrams.layout.normalization import lanes_of
from circuitnet.diagrams.layout.tidiness import tidiest_layout
from circuitnet.diagrams.scene.items import Scene


def lay_out(scene: Scene, boxes: Mapping[str, Box]) -> Layout:
    """Place a scene's items and links, given the box of each item by its id."""
    if scene.style == "gates":
        return tidiest_layout(scene, boxes)
    lanes = lanes_of(scene)
    columns = minimize_crossings(lanes.values(), len(scene.headings))
    return assign_coordinates(scene, boxes, lanes, columns)
