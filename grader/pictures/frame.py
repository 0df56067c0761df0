"""A pair of axes: limits, ticks, labels and a legend around what is drawn inside."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grader.pictures import svg
from grader.pictures.values import Floats

WIDTH, HEIGHT = 280, 220
LEFT, TOP = 42, 6
FAR = 1e5


@dataclass(frozen=True)
class Frame:
    low: Floats
    high: Floats

    @classmethod
    def around(cls, data: Floats, *, padding: float = 0.06, equal: bool = False) -> "Frame":
        """With `equal`, a unit is as long on both axes, so that right angles look right."""
        low, high = (data.min(axis=0), data.max(axis=0)) if len(data) else (-np.ones(2), np.ones(2))
        middle, span = (low + high) / 2, high - low
        flat = span <= 1e-9 * np.abs(middle) + 1e-100
        span = np.where(flat, np.maximum(np.abs(middle), 1), span) * (1 + 2 * padding)
        if equal:
            span = (span / (WIDTH, HEIGHT)).max() * np.array([WIDTH, HEIGHT])
        return cls(middle - span / 2, middle + span / 2)

    def place(self, data: Floats) -> Floats:
        """Data coordinates as positions inside the frame."""
        placed = (data - self.low) / (self.high - self.low) * (WIDTH, -HEIGHT) + (0, HEIGHT)
        return np.asarray(placed.clip(-FAR, FAR))

    def draw(
        self,
        inside: str,
        description: str,
        legend: Sequence[tuple[str, str]] = (),
        *,
        title: str = "",
        xlabel: str = "",
        ylabel: str = "",
    ) -> svg.Drawing:
        """`legend` pairs a sample, drawn around the origin, with its name."""
        left, top = LEFT + 14 * bool(ylabel), TOP + 16 * bool(title)
        bottom = top + HEIGHT
        grid, numbers = "", ""
        for fraction, name in _ticks(float(self.low[0]), float(self.high[0])):
            grid += f"M{fraction * WIDTH:.1f} 0v{HEIGHT}"
            numbers += svg.text(left + fraction * WIDTH, bottom + 14, name)
        for fraction, name in _ticks(float(self.low[1]), float(self.high[1])):
            grid += f"M0 {(1 - fraction) * HEIGHT:.1f}h{WIDTH}"
            numbers += svg.text(left - 5, bottom - fraction * HEIGHT + 4, name, svg.END)
        parts = [
            # An inner <svg> clips what it holds, and needs no id that could clash in a page.
            f'<svg x="{left}" y="{top}" width="{WIDTH}" height="{HEIGHT}">',
            svg.stroke(grid, extra=' opacity=".09"'),
            f'{inside}</svg><g opacity=".75" font-size="10">{numbers}</g>',
            svg.stroke(f"M{left} {top}h{WIDTH}v{HEIGHT}H{left}z", extra=' opacity=".3"'),
        ]
        y = bottom + 20
        if title:
            parts.append(svg.text(left + WIDTH / 2, 13, title, ' font-weight="600"'))
        if ylabel:
            parts.append(svg.turned(11, top + HEIGHT / 2, ylabel))
        if xlabel:
            parts.append(svg.text(left + WIDTH / 2, y + 9, xlabel))
            y += 15
        x = math.inf
        for sample, name in legend:
            width = 30 + svg.LETTER * len(name)
            if x + width > left + WIDTH + 10:
                x, y = left, y + 16
            parts.append(f'<g transform="translate({x + 9:.0f} {y - 8})">{sample}</g>')
            parts.append(svg.text(x + 22, y - 4, name, svg.START))
            x += width
        return svg.Drawing(left + WIDTH + 12, y, "".join(parts), description)


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Round numbers in the range, each with how far along it lies."""
    rough = (high - low) / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [
        ((n * step - low) / (high - low), f"{n * step:.5g}".replace("-", "−")) for n in multiples
    ]
