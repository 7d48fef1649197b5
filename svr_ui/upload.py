"""A file that a visitor brought, read once for each set of choices."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from svr_core import storage
from svr_core.data import Choices, Table, read_table
from svr_core.data.columns import kind_of
from svr_core.data.dataset import Dataset, Selection
from svr_core.data.source import Source
from svr_core.experiment import Data

if TYPE_CHECKING:
    from svr_ui.visitor import Visitor


@dataclass(eq=False)
class Upload:
    name: str
    content: bytes
    corrections: Choices = field(default_factory=Choices)
    replaces: Source | None = None  # an earlier reading of the same file
    table: Table | None = field(default=None, init=False)
    source: Source | None = field(default=None, init=False)  # once it has become the visitor's data
    failure: str = field(default="", init=False)

    @property
    def is_pending(self) -> bool:
        return self.source is None

    def corrected(self, **changes: Any) -> "Upload":
        return Upload(self.name, self.content, replace(self.corrections, **changes), self.source or self.replaces)


def adopt(visitor: "Visitor", upload: Upload) -> None:
    """Make the file the visitor's data. If it cannot be, or a question is open, the current data stays."""
    visitor.upload = upload
    try:
        if upload.name.lower().endswith(storage.SUFFIX):
            visitor.experiment = storage.load(upload.content)
            visitor.saved.add(visitor.experiment.data)
            visitor.upload = None
            return
        table = upload.table = read_table(upload.content, upload.name, upload.corrections)
        if table.questions:
            return
        source = Source(upload.name, table.frame, table.row_numbers, missing_codes=upload.corrections.missing)
        before = visitor.experiment.data
        is_reread = upload.replaces is before.original.source
        set_aside = visitor.set_aside
        visitor.load(Data.of(source, _still_valid(before.original, source) if is_reread else None))
        if is_reread and not before.edits:
            visitor.set_aside = set_aside  # the earlier reading is not worth going back to
        upload.source = source
        visitor.keep_reading(upload)
    except ValueError as error:
        upload.failure = str(error)
    except MemoryError:
        upload.failure = "There is not enough memory to read this file."


def _still_valid(dataset: Dataset, source: Source) -> Selection | None:
    """The user's choice of columns, if a new reading of the file leaves them the same in name and kind."""
    old, new, selection = dataset.source.frame, source.frame, dataset.selection
    alike = (
        name in new and kind_of(new[name]) == kind_of(old[name]) for name in (selection.target, *selection.features)
    )
    return selection if all(alike) else None
