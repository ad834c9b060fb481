"""The sizes past which a study is refused at once. docs/scaling.md lists them."""

from foldwise.common.errors import FoldwiseError

MOST_CANDIDATES = 100_000
MOST_REPEATS = 100_000  # of folds or holdouts; and bootstrap draws, permutations and simulations
MOST_LABELS = 4 * 10**9  # rows × repeats: a byte each
MOST_FITS = 10**7  # candidates × splits, where each is fitted or kept separately
MOST_EXPANDED = 2 * 10**9  # rows × columns after polynomial expansion: eight bytes each
MOST_MODEL_BYTES = 8 * 10**9  # in a model file, unpacked


def check_limit(size: float, limit: int, what: str, remedy: str) -> None:
    """Refuse a size past its limit, giving both."""
    if size > limit:
        raise FoldwiseError(
            f"That makes {size:,.0f} {what}, past the limit of {limit:,}; {remedy}."
        )
