"""Selection by name."""

from foldwise.common.limits import check_limit
from foldwise.families.recipe import Facts, Recipe
from foldwise.linalg.selection import MOST_COLUMNS
from foldwise.models.subsets import BestSubset, Stepwise


def best(facts: Facts) -> Recipe:
    remedy = "use the forward model, or fewer columns"
    check_limit(facts.width, MOST_COLUMNS, "columns to search exactly", remedy)
    return facts.recipe([("model", BestSubset())], "model__size", facts.sizes())


def forward(facts: Facts) -> Recipe:
    return facts.recipe([("model", Stepwise())], "model__size", facts.sizes())


def backward(facts: Facts) -> Recipe:
    return facts.recipe([("model", Stepwise(direction="backward"))], "model__size", facts.sizes())
