"""Histograms as inline SVG. The report's own style sheet colours them, for light and dark."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import accumulate

import pygal  # type: ignore[import-untyped]
from lxml import etree
from markupsafe import Markup
from pygal.style import Style  # type: ignore[import-untyped]

BINS_PER_POWER, BARS_PER_POWER = 240, 8  # to a power of ten; a quantile is within 1%
FONT_SIZE = 14  # as in report.css; pygal sizes the margins by it


class Histogram(Counter[int]):
    """Counts by logarithmic bin, in ascending order. Bin 0 starts at 1."""

    def get_quantile(self, fraction: float) -> float:
        rank, ends = fraction * self.total(), zip(self, accumulate(self.values()), strict=True)
        index = next(index for index, end in ends if end >= rank)
        return float(10 ** ((index + 0.5) / BINS_PER_POWER))


def format_rounded(value: float) -> str:
    """Two significant digits, with no exponent."""
    return f"{float(f'{value:.2g}'):,.6f}".rstrip("0").rstrip(".")


def format_with_prefix(value: float, unit: str = "", space: str = "") -> str:
    power = min(3, int(math.log10(max(value, 1)) // 3))
    return f"{value / 1000**power:.3g}{space}{('', 'k', 'M', 'G')[power]}{unit}"


def format_bytes(value: float) -> str:
    return format_with_prefix(float(f"{value:.2g}"), "B", "\u00a0")


def render_histogram(histogram: Histogram, unit: str, label: Callable[[float], str]) -> Markup:
    counts: Counter[float] = Counter()
    for index, count in histogram.items():
        counts[index * BARS_PER_POWER // BINS_PER_POWER / BARS_PER_POWER] += count
    bars = [(count, start, start + 1 / BARS_PER_POWER) for start, count in counts.items()]
    low, high = math.floor(bars[0][1]), math.ceil(bars[-1][2])
    chart = pygal.Histogram(
        width=480,
        height=250,
        margin=6,
        margin_right=24,
        show_legend=False,
        js=[],
        css=[],
        style=Style(label_font_size=FONT_SIZE, major_label_font_size=FONT_SIZE),
        xrange=(low, high),
        max_scale=6,
        order_min=0,
        truncate_label=-1,
        value_formatter=format_with_prefix,
    )
    chart.x_labels = [{"value": power, "label": label(10**power)} for power in range(low, high + 1)]
    tooltips = (f"{n:,} {unit} from {label(10**a)} to {label(10**b)}" for n, a, b in bars)
    chart.add(
        unit,
        [{"value": bar, "tooltip": tooltip} for bar, tooltip in zip(bars, tooltips, strict=True)],
    )
    return _sanitize_svg(chart.render_tree(), f"Histogram of {histogram.total():,} {unit}")


def _sanitize_svg(svg: etree._Element, description: str) -> Markup:
    """Without pygal's own script, styles and ids, which the page's security policy would refuse."""
    etree.strip_elements(svg, "{*}defs", "{*}desc", etree.Comment)
    # The axes' tooltips would show powers of ten as their exponents.
    paths = "{*}title", ".//{*}g[@class='guides']/{*}title", ".//{*}g[@class='tooltip']"
    for node in [node for path in paths for node in svg.findall(path)]:
        node.getparent().remove(node)  # type: ignore[union-attr]
    etree.strip_attributes(svg, "style", "id")
    svg.set("role", "img")
    svg.set("aria-label", description)
    return Markup(etree.tostring(svg, encoding="unicode"))
