"""A file that a visitor brought, read once for each set of choices."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from svr_core import storage
from svr_core.data import Choices, Table, read_table
from svr_core.data.source import Source
from svr_core.experiment import Data

if TYPE_CHECKING:
    from svr_ui.visitor import Visitor


@dataclass(eq=False)
class Upload:
    name: str
    content: bytes
    corrections: Choices = field(default_factory=Choices)
    table: Table | None = field(default=None, init=False)
    source: Source | None = field(default=None, init=False)  # once it has become the visitor's data
    failure: str = field(default="", init=False)

    @property
    def is_pending(self) -> bool:
        return self.source is None

    def corrected(self, **changes: Any) -> "Upload":
        return Upload(self.name, self.content, replace(self.corrections, **changes))


def adopt(visitor: "Visitor", upload: Upload) -> None:
    """Make the file the visitor's data. If it cannot be, or a question is open, the current data stays."""
    earlier, visitor.upload = visitor.upload, upload
    try:
        if upload.name.lower().endswith(storage.SUFFIX):
            visitor.experiment = storage.load(upload.content)
            visitor.saved, visitor.upload = visitor.experiment.data, None
            return
        table = upload.table = read_table(upload.content, upload.name, upload.corrections)
        if table.questions:
            return
        source, before = Source(upload.name, table.frame, table.row_numbers), visitor.experiment.data
        is_reread = (
            earlier is not None and earlier.content is upload.content and earlier.source is before.original.source
        )
        same_columns = is_reread and table.frame.dtypes.equals(before.original.source.frame.dtypes)
        set_aside = visitor.set_aside
        visitor.load(Data.of(source, before.original.selection if same_columns else None))
        if is_reread and not before.edits:
            visitor.set_aside = set_aside  # the earlier reading is not worth going back to
        upload.source = source
    except ValueError as error:
        upload.failure = str(error)
    except MemoryError:
        upload.failure = "There is not enough memory to read this file."
