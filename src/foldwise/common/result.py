"""What every result can do: print, convert and plot."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from foldwise.common.display import Summary, as_html, as_text, number

BY_ROW = {"by_row": True}  # field metadata: row-level data, which `to_dict` leaves out


class Result:
    """The base of frozen dataclasses that hold neither the data nor the estimator."""

    view: ClassVar[str]  # the module of `views.plots` that draws it

    def summary(self) -> Summary:
        """Return the paragraphs and tables that printing shows."""
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        """Return the main figures as a table."""
        return pd.DataFrame([self.to_dict()])

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes as strict JSON, without row-level data."""
        return _fields_of(self)

    def plot(self, ax: Any = None) -> Any:
        """Draw on matplotlib axes, new ones by default, and return them."""
        from foldwise.views.plots import draw

        return draw(self, ax)

    def _with_notes(self) -> Summary:
        return [*self.summary(), *(f"Note: {each}" for each in getattr(self, "notes", ()))]

    def __repr__(self) -> str:
        return as_text(self._with_notes())

    def _repr_html_(self) -> str:
        return as_html(self._with_notes())


def _fields_of(record: Any) -> dict[str, Any]:
    kept = (each.name for each in fields(record) if not each.metadata.get("by_row"))
    return {name: jsonable(getattr(record, name)) for name in kept}


def jsonable(value: Any) -> Any:
    """Convert to what strict JSON holds. What is not a finite number becomes null."""
    if isinstance(value, Result):
        return value.to_dict()
    if is_dataclass(value) and not isinstance(value, type):
        return _fields_of(value)
    if isinstance(value, pd.DataFrame):
        return jsonable(value.to_dict(orient="index"))
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): jsonable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else number(value)
