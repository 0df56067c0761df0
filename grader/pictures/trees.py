"""Decision trees, drawn from the root down."""

from dataclasses import dataclass, field
from typing import Any

from grader.pictures import svg
from grader.pictures.values import require, word, words
from grader.text import count

MOST_NODES, DEEPEST = 80, 10
LEVEL, BOX = 70, 22


def tree(node: object, attribute_names: object) -> svg.Drawing:
    layout = _Layout([] if attribute_names is None else words(attribute_names, 1000, 16))
    _, root = layout.place(node, 0, 0)
    leaves = [f"{' and '.join(path) or 'always'}: {label}" for path, label in layout.rules]
    body = svg.stroke("".join(layout.edges), extra=' opacity=".45"') + "".join(layout.parts)
    description = f"a tree with root {root} and {count(len(leaves), 'rule')}. {'; '.join(leaves)}"
    return svg.Drawing(layout.right, layout.depth * LEVEL + BOX + 4, body, description)


@dataclass
class _Layout:
    names: list[str]
    nodes: int = 0
    depth: int = 0
    right: float = 0
    edges: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    rules: list[tuple[tuple[str, ...], str]] = field(default_factory=list)

    def place(
        self, node: Any, depth: int, letters: int, path: tuple[str, ...] = ()
    ) -> tuple[float, str]:
        """Draw a subtree, at least `letters` wide, right of the others. Gives its x and name."""
        self.nodes += 1
        self.depth = max(self.depth, depth)
        require(self.nodes <= MOST_NODES and depth <= DEEPEST)
        y = depth * LEVEL + 2
        if not isinstance(node, dict):
            name = word(node, 16)
            width = max(letters, len(name), 3) * svg.LETTER + 22
            x = self.right + width / 2
            self.right += width
            self.rules.append((path, name))
            self._box(x, y, name, svg.ORANGE, BOX // 2)
            return x, name
        name, children = self._name(node["attribute"]), node["children"]
        require(isinstance(children, dict) and 0 < len(children) <= MOST_NODES)
        # Sorted, so that two equal trees look the same.
        branches = sorted(((word(key, 16), key) for key in children), key=lambda pair: pair[0])
        share = -(-max(letters, len(name)) // len(children))
        ends = [
            self.place(
                children[key], depth + 1, max(len(value), share), (*path, f"{name} {value}")
            )[0]
            for value, key in branches
        ]
        x = (ends[0] + ends[-1]) / 2
        for end, (value, _) in zip(ends, branches, strict=True):
            self.edges.append(f"M{x:.0f} {y + BOX}v12H{end:.0f}v9m0 17v10")
            self.parts.append(svg.text(end, y + BOX + 33, value, ' font-style="italic"'))
        self._box(x, y, name, svg.BLUE, 4)
        return x, name

    def _name(self, attribute: Any) -> str:
        number = word(attribute, 8)
        known = number.isdecimal() and int(number) < len(self.names)
        return self.names[int(number)] if known else f"column {number}"

    def _box(self, x: float, y: float, name: str, colour: str, radius: int) -> None:
        width = max(len(name), 3) * svg.LETTER + 14
        self.parts.append(
            f'<rect x="{x - width / 2:.0f}" y="{y}" width="{width:.0f}" height="{BOX}" '
            f'rx="{radius}" fill="{colour}" fill-opacity=".18" stroke="{colour}"/>'
            + svg.text(x, y + 15, name)
        )
