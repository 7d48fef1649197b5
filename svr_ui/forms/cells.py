"""The table itself. Each edit of a cell, and each row that is left out, counts at once and can be undone."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from svr_core.common.errors import InputError
from svr_core.data import Table
from svr_core.data.added_columns import joined_from
from svr_core.data.features import kind_of
from svr_core.experiment.experiment import Data
from svr_ui.forms.grid import column_keys, text_grid, trimmed
from svr_ui.forms.reading import ask_questions
from svr_ui.state.cell_edits import Stretch, rows_at_a_time
from svr_ui.state.snapshot import Snapshot
from svr_ui.state.visitor import Visitor
from svr_ui.text import for_markdown


@dataclass
class _Editor:
    """The grid that is on screen. It is made anew once anything else changes the data."""

    stretch: Stretch
    shows: Data
    cells: pd.DataFrame | None = None
    answers: dict[str, Any] = field(default_factory=dict)
    reading: Table | None = None
    refusal: str = ""

    @property
    def key(self) -> str:
        return f"cells-{self.stretch.key}"

    def apply(self, visitor: Visitor, cells: pd.DataFrame | None = None, **answers: Any) -> None:
        self.cells, self.answers = self.cells if cells is None else cells, self.answers | answers
        if self.cells is None or visitor.experiment.data is not self.shows:
            return
        given = self.cells.set_axis(self.stretch.row_numbers(self.cells.index))
        text = trimmed(given.drop(columns=["row", "out"])).set_axis(self.stretch.written.columns, axis=1)
        try:
            self.reading, data = self.stretch.edited(text, given.index[given["out"].eq(True)].tolist(), self.answers)
        except InputError as error:
            self.refusal = str(error)
            return
        self.refusal = ""
        if data is not None and data is not self.shows:
            self.shows = data
            visitor.update(lambda state: state.recording(state.experiment.with_corrections(data)))


def cell_editor(visitor: Visitor) -> None:
    data, history = visitor.experiment.data, visitor.state.history
    source, first, size = data.original.source, 0, rows_at_a_time(data)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for label, steps, change in (
            ("Undo", history.undo, Snapshot.undoing),
            ("Redo", history.redo, Snapshot.redoing),
        ):
            icon = f":material/{label.lower()}:"
            st.button(label, icon=icon, disabled=not steps, on_click=visitor.update, args=(change,))
        if len(source.frame) > size:
            row = st.number_input(f"Show {size:,} rows from row", min_value=1, step=size, width=220)
            first = min(int(np.searchsorted(source.row_numbers, row)), len(source.frame) - 1)
        if left_out := data.original.selection.left_out:
            st.button(
                f"Put back {len(left_out):,} left out",
                on_click=visitor.update,
                args=(_with_every_row,),
            )
    editor = st.session_state.get("cell_editor")
    # Streamlit forgets a grid's edits while it is out of view.
    if not (editor and editor.shows is data and editor.stretch.first == first and editor.key in st.session_state):
        editor = st.session_state["cell_editor"] = _Editor(Stretch(data, first), data)
    _grid(editor, visitor)
    if editor.refusal:
        st.error(f"{for_markdown(editor.refusal)} The last edit is not in use.")
    elif editor.reading is not None:
        ask_questions(editor.reading, lambda **answer: editor.apply(visitor, **answer), "cells-answer")
        for note in editor.reading.notes:
            st.warning(for_markdown(note))


def _grid(editor: _Editor, visitor: Visitor) -> None:
    written, original = editor.stretch.written, editor.stretch.data.original
    frame, keys = original.source.frame, column_keys(written.shape[1])
    columns = {
        "row": st.column_config.NumberColumn("Row", disabled=True, width=64, format="%d", pinned=True),
        "out": st.column_config.CheckboxColumn("Leave out", width=100, default=False, pinned=True),
    }
    for key, name in zip(keys, map(str, frame), strict=True):
        columns[key] = st.column_config.TextColumn(
            name,
            disabled=bool(joined_from(name, frame)),
            alignment="right" if kind_of(frame[name]) == "number" else "left",
        )
    start = written.set_axis(keys, axis=1).reset_index(names="row")
    start.insert(1, "out", start["row"].isin(original.selection.left_out))
    text_grid(start, columns, lambda cells: editor.apply(visitor, cells), key=editor.key, height=300)


def _with_every_row(state: Snapshot) -> Snapshot:
    return state.recording(state.experiment.with_corrections(state.experiment.data.leaving_out(())))
