"""The geometry of charts, which templates draw as SVG."""

from collections.abc import Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 480, 110
SPARK_WIDTH, SPARK_HEIGHT = 128, 24
ROW_HEIGHT = 38


class Bar(NamedTuple):
    label: str
    value: int
    x: int
    y: int
    width: int
    height: int
    shows_value: bool

    @property
    def middle(self) -> int:
        return self.x + self.width // 2


def bars(labels: Sequence[str], values: Sequence[int]) -> list[Bar]:
    slot, most = WIDTH // len(values), max(*values, 1)
    heights = [round(HEIGHT * value / most) for value in values]
    every = 1 if most < 1000 else 2  # A longer number is wider than its bar.
    return [
        Bar(label, value, n * slot + 3, HEIGHT - height, slot - 6, height, n % every == 0)
        for n, (label, value, height) in enumerate(zip(labels, values, heights, strict=True))
    ]


def sparkline(values: Sequence[int]) -> str:
    """Return a polyline's points, on a scale that starts from zero."""
    step, most = SPARK_WIDTH / (len(values) - 1), max(*values, 1)
    return " ".join(
        f"{index * step:.0f},{SPARK_HEIGHT * (1 - value / most):.1f}"
        for index, value in enumerate(values)
    )


class HorizontalBar(NamedTuple):
    """A bar that lies on its side, under its label. It stretches, and its words do not."""

    label: object
    value: int
    y: int
    percent: str


def horizontal_bars(values: Sequence[tuple[object, int]]) -> list[HorizontalBar]:
    most = max([1, *(value for _label, value in values)])
    return [
        HorizontalBar(label, value, index * ROW_HEIGHT, f"{100 * value / most:.1f}%")
        for index, (label, value) in enumerate(values)
    ]
