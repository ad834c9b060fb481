"""Lays a grid's candidates along the x axis, simplest on the left."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from foldwise.common.display import number, settings, short_name
from foldwise.tuning.grid import magnitudes
from foldwise.views.plots import style
from foldwise.views.plots.style import plain

MOST_LINES = 6
MOST_LABELS = 12


class Across(NamedTuple):
    """The parameter along the x axis, and the others that vary."""

    params: Sequence[Mapping[str, Any]]
    varying: list[str]
    name: str | None
    positions: np.ndarray
    labels: dict[float, str] | None  # where the values have no place on a number line
    simpler: str | None

    @classmethod
    def of(cls, params: Sequence[Mapping[str, Any]], ends: Mapping[str, str | None]) -> "Across":
        """Choose the parameter. `ends` has the simpler end of each one that varies."""
        varying = list(ends)
        everywhere = [name for name in varying if all(name in each for each in params)]
        if not everywhere:
            labels = {float(i): settings(each) for i, each in enumerate(params)}
            return cls(params, varying, None, np.arange(len(labels), dtype=float), labels, None)
        words = {name: [number(each[name], 4) for each in params] for name in everywhere}
        name = max(everywhere, key=lambda each: (ends[each] is not None, len(set(words[each]))))
        values = magnitudes(params, name)
        if values is None:
            order = list(dict.fromkeys(words[name]))
            positions, simpler = np.array([order.index(word) for word in words[name]], float), None
        else:
            simpler = ends[name]
            if np.isfinite(values).all() and (
                values.min() > 0 or not _is_geometric(values[values > 0])
            ):
                return cls(params, varying, name, values, None, simpler)
            positions = np.unique_inverse(values)[1].astype(float)
        labels = dict(zip(positions.tolist(), words[name], strict=True))
        return cls(params, varying, name, positions, labels, simpler)

    @property
    def is_scattered(self) -> bool:
        """Whether most candidates differ from all others in the rest too, as in a random search."""
        count = len(set(self._keys()))
        return count > 1 and 2 * count > len(self.params)

    def _keys(self) -> list[str]:
        rest = [name for name in self.varying if name != self.name] if self.name else []
        return [settings({k: p[k] for k in rest if k in p}) if rest else "" for p in self.params]

    def lines(self, *first: int) -> dict[str, np.ndarray]:
        """Group the candidates by their other parameters, starting with those of `first`."""
        keys = self._keys()
        wanted = dict.fromkeys([*(keys[index] for index in first), *keys])
        order = np.argsort(self.positions, kind="stable")
        lines: dict[str, np.ndarray] = {}
        for key in list(wanted)[:MOST_LINES]:
            label = f" ({plain(key, 40, 1)})" if key else ""
            while label in lines:  # shortened alike
                label += " "
            lines[label] = order[np.array(keys)[order] == key]
        return lines

    def label_axis(self, ax: Axes) -> None:
        """Scale, turn and name the x axis, once the lines are drawn."""
        name = short_name(self.name, self.varying) if self.name else "candidate"
        if self.labels is not None:
            ticks = sorted(self.labels)[:: -(-len(self.labels) // MOST_LABELS)]
            ax.set_xticks(
                ticks, [plain(self.labels[tick], max(8, 70 // len(ticks)), 1) for tick in ticks]
            )
        elif _is_geometric(self.positions) or (name in ("alpha", "C") and self.positions.min() > 0):
            ax.set_xscale("log")
            style.plain_log_ticks(ax.xaxis)
        elif not (self.positions % 1).any():
            ax.xaxis.set_major_locator(MaxNLocator(MOST_LABELS, integer=True, steps=[1, 2, 5, 10]))
        if self.simpler == "high" and not ax.xaxis_inverted():
            ax.invert_xaxis()
        ax.set_xlabel(plain(name) + ("  (simpler on the left)" if self.simpler else ""))


def _is_geometric(values: np.ndarray) -> bool:
    """Say whether positive values are spaced more evenly on a log scale."""
    distinct = np.unique(values)
    if len(distinct) < 2 or distinct[0] <= 0 or distinct[-1] < 10 * distinct[0]:
        return False
    steps = [np.diff(each) / np.ptp(each) for each in (np.log(distinct), distinct)]
    return bool(steps[0].max() <= steps[1].max())
