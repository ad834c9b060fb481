"""Ways of splitting rows into training and test sets, one to a file."""

from foldwise.designs.bootstrap import Bootstrap
from foldwise.designs.design import Design
from foldwise.designs.folds import Folds
from foldwise.designs.given import Given
from foldwise.designs.holdout import Holdout
from foldwise.designs.leave_out import LeaveGroupOut, LeaveOneOut
from foldwise.designs.resolve import resolve_design
from foldwise.designs.rolling import Rolling
from foldwise.designs.rounds import Round, Scheme, Split

__all__ = [
    "Bootstrap",
    "Design",
    "Folds",
    "Given",
    "Holdout",
    "LeaveGroupOut",
    "LeaveOneOut",
    "Rolling",
    "Round",
    "Scheme",
    "Split",
    "resolve_design",
]
