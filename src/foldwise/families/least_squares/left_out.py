"""Chooses the closed form for leave-one-out that equals refitting a least-squares problem."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from foldwise.engine.sample import Sample, tile_rows
from foldwise.engine.summaries import summary
from foldwise.families.least_squares.problem import (
    SquaresProblem,
    is_harmless,
    note_dropped_directions,
)
from foldwise.families.linear.scaling import is_constant
from foldwise.linalg import left_out
from foldwise.linalg.moments import Marginals
from foldwise.linalg.solve import CONDITION_LIMIT, Spectrum, scaled_condition_holds

Formula = Callable[[Sample], np.ndarray]  # (c, m) predictions, NaN where a row must be refitted


@dataclass(frozen=True)
class Downdate:
    """A formula whose models can be had too, from their errors on the rows left out."""

    formula: Formula
    # The first penalty's solution without each row (n, p), from the weighted errors (n,).
    solutions: Callable[[np.ndarray], np.ndarray]

    def __call__(self, tile: Sample) -> np.ndarray:
        return self.formula(tile)


def left_out_formula(problem: SquaresProblem) -> Formula | None:
    """Return the formula for a problem on all rows, or None if each row needs its own solve."""
    scaler = problem.scaler
    if scaler is not None and scaler.get("with_mean") and not problem.intercept:
        return None  # the origin moves with the row left out
    if problem.is_offset and np.isnan(problem.solve()).any():
        return None
    rescales = scaler is not None and scaler.get("with_std")
    if problem.is_wide or len(problem.train) <= len(problem.frame.scale) + 1:
        return None if rescales or not is_harmless(problem.cutoff) else _dual(problem)
    if problem.cutoff is not None:
        return _least_squares(problem, problem.cutoff, rescales)
    return _rescaled_ridge(problem) if rescales else _ridge(problem)


def _mass(problem: SquaresProblem) -> float:
    return float(problem.summary.mass) if problem.intercept else np.inf


def _weights(tile: Sample) -> np.ndarray:
    weights = tile.fit_weights
    return np.ones(len(tile)) if weights is None else weights


def _spectrum(problem: SquaresProblem, penalties: np.ndarray) -> Spectrum | None:
    gram = problem.gram()
    spectrum = Spectrum.of_gram(gram[:-1, :-1], gram[-1, :-1])
    # Leverages near one magnify the error, so the quick route gets a stricter limit here.
    if spectrum.values[-1] < CONDITION_LIMIT / 100 * (spectrum.values[0] + penalties.min()):
        return spectrum
    if scaled_condition_holds(gram[:-1, :-1], penalties).all():
        return Spectrum.of_root(problem.root())
    return None


def _hat(
    problem: SquaresProblem, spectrum: Spectrum, least_slack: float = left_out.LEAST_SLACK
) -> Downdate:
    frame, mass = problem.frame, _mass(problem)

    def formula(tile: Sample) -> np.ndarray:
        rows, y = frame.rows(tile), tile.y - frame.y_centre
        predicted = left_out.ridge_left_out(
            spectrum, problem.penalties, rows, y, tile.fit_weights, mass, least_slack
        )
        predicted += frame.y_centre
        return predicted

    return Downdate(formula, partial(_solutions, problem, spectrum, problem.penalties[0], None))


def _solutions(
    problem: SquaresProblem,
    spectrum: Spectrum,
    penalty: float,
    relief: Callable[[Sample], np.ndarray] | None,
    errors: np.ndarray,
) -> np.ndarray:
    """Leaving a row out is the same as moving its y to what the others predict for it."""
    vectors, inverse = spectrum.vectors, 1 / (spectrum.values + penalty)
    moved = spectrum.response - errors[:, None] * (problem.frame.rows(problem.train) @ vectors)
    solutions = term = (moved * inverse) @ vectors.T
    if relief is not None:  # the series of `rescaled_ridge_left_out`
        shares = np.where(np.isnan(errors)[:, None], 0, relief(problem.train))
        for _ in range(int(np.log(1e-12) / np.log(max(shares.max(), 1e-6))) + 1):
            term = ((penalty * shares * term) @ vectors * inverse) @ vectors.T
            solutions += term
    return solutions


def _ridge(problem: SquaresProblem) -> Formula | None:
    spectrum = _spectrum(problem, problem.penalties)
    return None if spectrum is None else _hat(problem, spectrum)


def relief_of(problem: SquaresProblem) -> Callable[[Sample], np.ndarray]:
    """Return the function that gives each row's share of each column's variance: (m, p)."""
    n = len(problem.train)
    plain = summary(problem.train, Marginals, False) if problem.weighted else problem.summary
    scale = np.where(is_constant(plain), np.inf, problem.frame.scale)
    return lambda tile: ((tile.dense() - plain.mean[:-1]) / scale) ** 2 / (n - 1)


def _in_pieces(formula: Formula, width: int) -> Formula:
    size = max(1, tile_rows(1) // width)
    return lambda tile: np.hstack([formula(piece) for piece in tile.tiles(size)])


def _rescaled_ridge(problem: SquaresProblem) -> Formula | None:
    frame, n = problem.frame, len(problem.train)
    penalties, relief = problem.penalties * n / (n - 1), relief_of(problem)
    spectrum = _spectrum(problem, penalties)
    if spectrum is None or (not problem.intercept and is_constant(problem.summary).any()):
        return None

    def formula(tile: Sample) -> np.ndarray:
        rows, y = frame.rows(tile), tile.y - frame.y_centre
        return frame.y_centre + left_out.rescaled_ridge_left_out(
            spectrum, penalties, rows, y, _weights(tile), _mass(problem), relief(tile)
        )

    return Downdate(
        _in_pieces(formula, len(penalties) * len(frame.scale)),
        partial(_solutions, problem, spectrum, penalties[0], relief),
    )


def _least_squares(problem: SquaresProblem, cutoff: float, rescales: bool) -> Formula | None:
    gram = problem.gram()
    spectrum = Spectrum.of_gram(gram[:-1, :-1], gram[-1, :-1])
    has_idle_rows = rescales and problem.weighted  # they move the scales without any leverage
    if not spectrum.values[-1] < CONDITION_LIMIT / 100 * spectrum.values[0]:
        root = problem.root()
        left, singular, right = np.linalg.svd(root[:, :-1], full_matrices=False)
        kept = singular > max(cutoff, 1 / CONDITION_LIMIT) * singular[0]
        if not kept.any():
            return None
        note_dropped_directions(root, int((singular > cutoff * singular[0]).sum()), problem)
        redundant = min(1e-10 * singular[kept][-1], 1e-2 * cutoff * singular[0])
        if (singular[~kept] > redundant).any() or (has_idle_rows and not kept.all()):
            return _truncated(problem, cutoff, rescales)
        response = singular * (root[:, -1] @ left)
        spectrum = Spectrum(singular[kept] ** 2, right[kept].T, response[kept])
    # Leaving a row out must not push a direction under the cutoff.
    margin = 4 * cutoff * np.sqrt(spectrum.values.max() / spectrum.values.min())
    least_slack = margin if rescales else margin**2
    if least_slack > 0.1:
        return _truncated(problem, cutoff, rescales)
    hat = _hat(problem, spectrum, max(least_slack, left_out.LEAST_SLACK))
    if not has_idle_rows:
        # Along a redundant direction the slopes depend on the scales, though no row's fit does.
        return hat.formula if rescales and len(spectrum.values) < len(gram) - 1 else hat
    relief = relief_of(problem)
    return lambda tile: np.where(relief(tile).max(axis=1) > 0.9, np.nan, hat(tile))


def _truncated(problem: SquaresProblem, cutoff: float, rescales: bool) -> Formula:
    frame, train, lead = problem.frame, problem.train, int(problem.intercept)
    ones = [np.sqrt(_weights(train))] * lead
    basis, root = np.linalg.qr(np.column_stack([*ones, *problem.weighted_rows()]))
    relief = relief_of(problem) if rescales else lambda tile: np.zeros((len(tile), 1))

    def formula(tile: Sample) -> np.ndarray:
        kept = 1 - relief(tile)
        predicted = frame.y_centre + left_out.truncated_left_out(
            root[lead:, lead:],
            basis[tile.rows, lead:],
            frame.rows(tile),
            tile.y - frame.y_centre,
            _weights(tile) / _mass(problem),
            np.sqrt(np.maximum(kept, left_out.LEAST_SLACK)),
            cutoff,
        )
        predicted[:, kept.min(axis=1) < left_out.LEAST_SLACK] = np.nan
        return np.tile(predicted, (len(problem.penalties), 1))

    return _in_pieces(formula, root.size)


def _dual(problem: SquaresProblem) -> Formula | None:
    spectrum, weights = problem.kernel_spectrum, _weights(problem.train)
    if not spectrum.trusts(problem.penalties).all():
        return None
    errors = left_out.dual_left_out_errors(spectrum, problem.penalties, problem.kernel[-1])
    predicted = problem.train.y - errors / np.sqrt(np.where(weights > 0, weights, np.nan))

    def solutions(errors: np.ndarray) -> np.ndarray:
        vectors, (_, rows, y, _) = spectrum.vectors, problem.kernel
        influence = (vectors * spectrum.inverse(problem.penalties)[0]) @ (vectors.T @ rows)
        roots = np.sqrt(np.where(weights > 0, weights, np.nan))
        return y @ influence - (errors / roots)[:, None] * influence

    return Downdate(lambda tile: predicted[:, tile.rows], solutions)
