"""The arguments of the commands that open a saved model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from foldwise.cli.options import Format

if TYPE_CHECKING:
    from foldwise.saved.model import SavedModel

ModelFile = Annotated[Path, Parameter(help="The file that foldwise fit wrote.")]


@Parameter(name="*")
@dataclass(kw_only=True)
class Using(Format):
    na: tuple[str, ...] = ()
    "A value that means missing, as COLUMN=VALUE, besides those that the model was saved with."
    event: str | None = None
    "The class that counts as positive, unless the model was saved with one."
    threshold: float | None = None
    "The event's probability from which it is predicted. By default, the saved one."
    trust: tuple[str, ...] = ()
    "Modules that a model of your own may import, as a,b."

    def open(self, path: Path) -> "SavedModel":
        """Load the model, at the threshold asked for."""
        from foldwise.cli.job import names_in
        from foldwise.cli.models import look_in_this_folder
        from foldwise.saved.model import load_model

        if self.trust:
            look_in_this_folder()
        model = load_model(path, names_in(self.trust))
        model = model if self.event is None else model.with_event(self.event)
        return model if self.threshold is None else model.at(self.threshold)
