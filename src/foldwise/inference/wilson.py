"""A 0/1 loss: Wilson's interval, on a sample size that allows for the shared model."""

from scipy.special import ndtri

from foldwise.inference.evidence import Evidence


def wilson(share: float, size: float, level: float) -> tuple[float, float]:
    """Bound a proportion."""
    pull = float(ndtri((1 + level) / 2)) ** 2 / size
    half_width = (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    low, high = ((share + pull / 2 + sign * half_width) / (1 + pull) for sign in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))


def bounds(evidence: Evidence, level: float) -> tuple[float, float]:
    """Bound the error rate."""
    losses = evidence.row_losses
    return wilson(losses.mean, losses.effective_size / evidence.inflation, level)
