"""Compare's controls: the shared ones, each panel's buttons, and a selected panel's own."""

from dataclasses import dataclass, replace
from functools import partial

from svr_core.experiment.experiment import MAX_PANELS, Panel
from svr_core.experiment.methods import SVR
from svr_core.experiment.settings import Settings
from svr_ui.live.controls import Control, action, button, choice, heading, switch
from svr_ui.live.frame import View
from svr_ui.views import compare_panels, fit_controls
from svr_ui.views.compare_panels import panels_of
from svr_ui.views.compare_words import titles_of
from svr_ui.views.compare_work import Work
from svr_ui.views.editing import undo_controls
from svr_ui.views.kernel_builder import KernelBuilder

SHOWS = {"panels": "Side by side", "overlay": "Overlay", "shapes": "Kernel shapes", "grams": "Gram matrices"}
SHOWS_OF_FITS = ("panels", "overlay")
ALL_SCORES = "all_scores"


def selected_panel(view: View) -> int | None:
    places = dict.fromkeys(["", *map(str, range(len(panels_of(view.visitor.experiment))))], "")
    return int(chosen) if (chosen := view.option("panel", places)) else None


@dataclass(frozen=True)
class CompareControls:
    view: View
    work: Work
    panels: tuple[Panel, ...]

    def all(self) -> list[Control]:
        view, visitor, selected = self.view, self.view.visitor, selected_panel(self.view)
        history = visitor.state.history
        if selected is not None:
            side = self._own(selected)
        else:
            side = [*(self._shared() if self._shows_fits else self._kernels()), *self._for_the_list()]
        help = "What has finished is kept. A fit that was stopped starts again."
        resume = button("resume", "Resume", self.work.resume, place="tools", primary=True, help=help)
        return [
            view.option_choice("show", "", SHOWS, place="tools", chips=True),
            *(undo_controls(visitor) if history.undo or history.redo else []),
            *[resume] * (self._shows_fits and self.work.can_resume),
            *(control for k in range(len(self.panels)) for control in self._buttons(k)),
            *side,
            *self._more(),
            action("select", lambda key: self._toggle(int(key)) if key.isdecimal() else None),
        ]

    @property
    def _shows_fits(self) -> bool:
        return self.view.option("show", SHOWS) in SHOWS_OF_FITS

    def _buttons(self, k: int) -> list[Control]:
        place, visitor = f"panel-{k}", self.view.visitor
        explore = button(
            f"open-{k}", "↗", partial(compare_panels.explore, visitor, k), place=place, help="Open in Explore"
        )
        return [
            button(f"select-{k}", "⚙", partial(self._toggle, k), place=place, help="This panel's own settings"),
            *[explore] * (self.panels[k].settings.method is SVR),
            button(
                f"remove-{k}", "✕", partial(self._remove, k), place=place, help="Remove", enabled=len(self.panels) > 1
            ),
        ]

    def _shared(self) -> list[Control]:
        visitor, tunable = self.view.visitor, [panel for panel in self.panels if panel.settings.parameters]
        is_shared = [panel.linked for panel in tunable]
        controls = []
        if any(is_shared):
            controls += [heading("shared", "All panels" if all(is_shared) else "Linked panels")]
            controls += fit_controls.sliders(visitor.settings, visitor.experiment.dataset, self._share)
            controls += fit_controls.advanced(self.view, visitor.settings, self._share)
            controls += fit_controls.log_scales(self.view, visitor.settings, self._share)
        elif tunable:
            controls += [heading("shared", "Each panel has its own settings: press its ⚙")]
        if not all(panel.linked for panel in self.panels):
            link = partial(compare_panels.link_all, visitor)
            controls += [button("link", "Link all", link, help="Move C and ε in all panels together.")]
        label = "Tune the rest" if {"tuned", "not tuned"} <= set(self.work.tuning_words) else "Tune each"
        help = "Cross-validate each panel's own best settings, for a fair comparison."
        return [*controls, button("tune", label, self.work.start_tuning, help=help, enabled=bool(self.work.untuned))]

    def _kernels(self) -> list[Control]:
        """Each kernel's own sliders. Its menu waits behind the panel's ⚙."""
        controls = []
        for k, (settings, title) in enumerate(zip(self.work.panels, titles_of(self.work.panels), strict=True)):
            if settings.method.takes("kernel") and (own := self._builder(k).controls()[1:]):
                controls += [heading(f"kernel-{k}", title), *own]
        return controls

    def _own(self, k: int) -> list[Control]:
        view, panel, builder = self.view, self.panels[k], self._builder(k)
        settings, dataset = builder.settings, view.visitor.experiment.dataset
        done = button("done", "Done", partial(self._select, None), help="Go back to the controls of all panels.")
        controls = [heading("own", titles_of(self.work.panels)[k]), done]
        if not settings.parameters:
            return [*controls, heading("none", "It has no settings.")]
        controls += [*builder.controls(), *builder.advanced()]
        if self._shows_fits:
            change, prefix = (self._share, "") if panel.linked else (builder.change, builder.prefix)
            help = "While linked, its C, tube and scales are those of the fit in use."
            relink = partial(self._link, k, settings)
            controls += [
                switch("linked", "Linked: C and ε move in all linked panels", panel.linked, relink, help=help),
                *fit_controls.sliders(settings, dataset, change, prefix=prefix),
                *fit_controls.advanced(view, settings, change, prefix=prefix),
                *fit_controls.log_scales(view, settings, change, prefix=prefix),
            ]
        return controls

    def _builder(self, k: int) -> KernelBuilder:
        visitor, panel = self.view.visitor, self.panels[k]
        before = panel.resolved(visitor.settings)

        def change(settings: Settings) -> None:
            # The builder may move a lone part's weight into C, which is then no longer the shared one.
            compare_panels.put(visitor, k, Panel(settings, panel.linked and settings.C == before.C))

        return KernelBuilder(self.view, before, change, f"panel-{k}-")

    def _for_the_list(self) -> list[Control]:
        options = {"": "+ Add a panel…", **compare_panels.addable(self.view.visitor.experiment)}
        return [choice("add", "", options, "", self._add)] * (len(self.panels) < MAX_PANELS)

    def _more(self) -> list[Control]:
        view = self.view
        in_full = view.option_fold(ALL_SCORES, "")
        help = "Add the mean absolute errors, the cross-validated R² and each fit's time to the table."
        scores = switch(ALL_SCORES, "All scores", view.is_open(ALL_SCORES), in_full.apply, place="more", help=help)
        is_chosen = view.visitor.experiment.chosen_panels is not None
        return [
            *[scores] * self._shows_fits,
            button("reset", "Reset the panels", self._reset, place="more", enabled=is_chosen),
        ]

    def _share(self, settings: Settings) -> None:
        """Only what linked panels share is taken: the kernel in use stays."""
        visitor = self.view.visitor
        shared = replace(settings, kernel=visitor.settings.kernel, method=SVR)
        visitor.put(experiment=replace(visitor.experiment, settings=shared))

    def _link(self, k: int, settings: Settings, is_linked: bool) -> None:
        compare_panels.put(self.view.visitor, k, Panel(settings, is_linked))

    def _toggle(self, k: int) -> None:
        self._select(None if k == selected_panel(self.view) else k)

    def _select(self, k: int | None) -> None:
        if k is None:
            self.view.forget("panel")
        else:
            self.view.setter("panel")(k)

    def _add(self, name: str) -> None:
        if name:
            compare_panels.add(self.view.visitor, name)
            self._select(len(self.panels))

    def _remove(self, k: int) -> None:
        selected = selected_panel(self.view)
        compare_panels.remove(self.view.visitor, k)
        self._select(None if selected is None or selected == k else selected - (selected > k))

    def _reset(self) -> None:
        compare_panels.reset(self.view.visitor)
        self._select(None)
