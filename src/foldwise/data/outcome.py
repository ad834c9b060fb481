"""What every kind of outcome tells the rest of foldwise. The kinds are in `foldwise.outcomes`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from foldwise.common import spelling
from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.spelling import keyword
from foldwise.data.predictions import Predictions

if TYPE_CHECKING:
    from foldwise.data.dataset import Data

Value = TypeVar("Value")
Ask = Callable[[Collection[str]], Predictions]  # gives those of the responses that a fit has


class Constant(Protocol):
    """A rule for predicting without predictors, other than by the mean."""

    def of(self, y: np.ndarray, weights: np.ndarray) -> Any:
        """Return what these rows predict for any other."""

    def left_out(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return what the other rows predict for each."""


class Outcome:
    """How `y` is encoded, asked of a model, balanced in splits and predicted without predictors."""

    kind: str  # its name in a sentence, and in tables of what serves each kind
    model_noun: str  # what predicts it
    column_kind: str  # of a table's column that holds it
    point: str  # the response that `predict` gives
    expected: str  # and the one that estimates the mean of `statistics`
    methods: Mapping[str, str]  # an estimator's method for each response
    # Responses that a metric may need, which are the first of several that a model gives.
    either: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    shown: tuple[str, ...] = ()  # responses that frames of predictions have, if the model does
    # The first that every candidate can serve is the default.
    default_metrics: tuple[str, ...]
    audit_metrics: tuple[str, ...] = ()
    width = 1  # numbers in a row's prediction
    target_names: Sequence[Any] = ()  # where there are several

    classes: np.ndarray = np.zeros(0)  # what the codes in `y` stand for, if they are codes
    event: int | None = None  # a position in `classes`
    threshold: float | None = None
    horizon: float | None = None
    is_scored_as_it_is = True  # or else as `scored` lays it out

    def pick(self, what: str, **by_kind: Value) -> Value:
        """Return what serves this kind of outcome, or refuse `what` in a sentence."""
        self.require(what, *by_kind)
        return by_kind[self.kind]

    def require(self, what: str, *kinds: str, remedy: str = "") -> None:
        """Refuse any other kind of outcome."""
        if self.kind not in kinds:
            remedy = remedy or f"give one column of {listing(kinds, last='or')}"
            raise FoldwiseError(f"{what} doesn't apply to an outcome of {self.kind}; {remedy}.")

    @property
    def event_label(self) -> Any:
        """The positive class as the user spelled it, if there is one."""
        return None if self.event is None else self.classes.tolist()[self.event]

    @property
    def positives(self) -> list[int]:
        """The classes that are in turn set against the rest."""
        if self.event is not None:
            return [self.event]
        return [1] if len(self.classes) == 2 else list(range(len(self.classes)))

    def with_event(self, event: Any, threshold: float | None) -> "Outcome":
        """Return the same outcome with the `event` and the `threshold`, where they are given."""
        if event is not None or threshold is not None:
            raise FoldwiseError(
                f"{keyword('event')} and {keyword('threshold')} apply to one column of classes; "
                "drop them or use a classifier."
            )
        return self

    def with_horizon(self, horizon: float | None, data: "Data") -> "Outcome":
        """Return the same outcome at a horizon that these rows reach, where one is given."""
        if horizon is not None:
            remedy = spelling.either("make y with fw.survival", "add --followup")
            self.require(keyword("horizon"), "survival", remedy=f"{remedy}, or drop it")
        return self

    def check_models(self, models: Sequence[Any]) -> None:
        """Refuse models that can't be fitted to this outcome."""

    def scored(self, data: "Data") -> "Data":
        """Return the rows with a simpler outcome, and with the weights that make it stand in."""
        raise NotImplementedError

    def fits_scored(self, model: Any) -> bool:
        """Say whether a model is fitted to that simpler outcome."""
        return False

    def by_site(self, data: "Data", sites: Any) -> "Data":
        """Return the rows, with whatever scoring estimates from them estimated at each site."""
        return data

    def without_threshold(self) -> "Outcome":
        """Return the same outcome, with labels left to the model."""
        return self

    def encode(self, target: np.ndarray) -> np.ndarray:
        """Undo `decode`."""
        return target

    def decode(self, y: np.ndarray) -> np.ndarray:
        """Return the target as the user spelled it."""
        return y

    def centre(self, y: np.ndarray) -> Any:
        """Return a typical value of `statistics`, from which sums don't cancel."""
        return 0

    def class_codes(self, y: np.ndarray) -> np.ndarray | None:
        """Return the labels, if any, of which a training set should have each."""
        return None

    def strata(self, y: np.ndarray, stratify: bool | None) -> np.ndarray | None:
        """Return the labels, if any, that splits should balance."""
        raise NotImplementedError

    def statistics(self, y: np.ndarray) -> np.ndarray:
        """Return (m, s) numbers, whose means are all that a model without predictors learns."""
        raise NotImplementedError

    def from_means(self, means: np.ndarray) -> Predictions:
        """Turn expected `statistics` (c, m, s) into every response."""
        raise NotImplementedError

    def constants(self, y: np.ndarray, weights: np.ndarray) -> Sequence[Constant | None]:
        """List the ways to predict `point` without predictors, the usual first. None: the mean."""
        raise NotImplementedError

    def response_of(
        self, model: Any, response: str, X: Any, call: Callable[[Any, str, Any], Any]
    ) -> np.ndarray | None:
        """Ask a fitted model, by `call(model, method, X)`. None: it has no such response."""
        if not hasattr(model, method := self.methods[response]):
            return None
        return self.encode_response(response, call(model, method, X), model)

    def encode_response(self, response: str, given: Any, model: Any) -> np.ndarray:
        """Bring what a fitted model's method gave into the outcome's own layout: (m, ...)."""
        raise NotImplementedError

    def columns(self, y: np.ndarray | None, predicted: Predictions) -> dict[str, np.ndarray]:
        """Lay out one model's predictions for a frame, after the outcomes if they are known."""
        known = {} if y is None else {"y": self.decode(y)}
        return known | {"prediction": self.decode(predicted[self.point][0])}

    def from_outputs(self, outputs: np.ndarray) -> Predictions:
        """Turn one model's expected `statistics` (m, s) into every response, at any threshold."""
        given = self.from_means(outputs[None])
        return self.predictions(lambda _: given, self.methods)

    def described(self, y: np.ndarray) -> dict[Any, float]:
        """Sum up some rows' outcomes in a few figures."""
        raise NotImplementedError

    def scored_by(self, metric: Any) -> Any:
        """Return the form of a metric that scores this outcome."""
        return metric

    def single(self, target: int) -> "Outcome":
        """Return the outcome of one of `target_names`."""
        raise NotImplementedError

    def sources(self, response: str) -> tuple[str, ...]:
        """List the responses of a model that can serve for one that is needed, the best first."""
        return self.either.get(response, (response,))

    def may_give(self, model: Any, response: str) -> bool:
        """Say whether a model has a response. One that lacks `predict` can't tell until fitted."""
        methods = (self.methods[source] for source in self.sources(response))
        return not hasattr(model, "predict") or any(hasattr(model, each) for each in methods)

    def predictions(
        self, ask: Ask, needed: Collection[str], optional: Collection[str] = ()
    ) -> Predictions:
        """Get exactly the `needed` responses of a fit, and the `optional` ones that it has."""
        asked = {self.sources(name)[0] for name in (*needed, *optional)}
        given, found = ask(asked), Predictions()
        for name in (*needed, *optional):
            for source in self.sources(name):
                if source not in given and source not in asked:
                    given.update(ask([source]))
                if source in given:
                    found[name] = given[source]
                    break
            if name not in found and name in needed:
                raise self.lacks(name)
        return found

    def lacks(self, response: str) -> "MissingResponse":
        """Build the error for a model that can't serve a metric."""
        methods = listing((self.methods[each] for each in self.sources(response)), last="or")
        what = keyword("threshold") if response == self.point and self.threshold else "The metric"
        wanted = "probabilities" if "probability" in self.sources(response) else "other predictions"
        return MissingResponse(
            f"{what} needs {wanted} ({methods}), which this model doesn't give; choose a metric "
            "of labels such as 'error', with no threshold, or use CalibratedClassifierCV."
        )


class MissingResponse(FoldwiseError):
    """A model doesn't give the kind of prediction that is needed."""
