"""Compare's scores: the table, the winner, and the line that sums them up."""

import math
from dataclasses import dataclass
from functools import cached_property

from svr_core.analysis.naive import naive
from svr_core.analysis.scores import standard_error
from svr_core.common.arrays import Floats
from svr_core.data.dataset import Dataset
from svr_core.experiment.dataset_fit import Errors
from svr_core.experiment.settings import Settings
from svr_ui.live.frame import Row
from svr_ui.text import duration, number, r_squared
from svr_ui.views.compare_words import settings_text, titles_of
from svr_ui.views.compare_work import Work
from svr_ui.views.scoreboard import method

_VALIDATED, _SETTINGS = "Cross-validated RMSE", "Settings"
_FEW = [_VALIDATED, "Held-out RMSE", "Held-out R²", "Support vectors", _SETTINGS]
_ALL = [_VALIDATED, "Cross-validated MAE", "Cross-validated R²", "Held-out RMSE", "Held-out MAE", "Held-out R²"]
_ALL += ["Support vectors", "Time", _SETTINGS]


@dataclass(frozen=True)
class Scores:
    """The work as it stands now."""

    work: Work
    panels: list[Settings]
    dataset: Dataset

    @property
    def _is_waiting(self) -> bool:
        return not all(self.work.is_scored(each) or each in self.work.stopped for each in self.panels)

    @cached_property
    def _verdict(self) -> tuple[int | None, str]:
        """The winner and its measure: cross-validation, unless it is missing for a fit or converged for none."""
        fits = {k: fit for k, each in enumerate(self.panels) if (fit := self.work.fits.get(each))}
        if self._is_waiting or len(fits) < 2:
            return None, ""
        fits = {k: fit for k, fit in fits.items() if fit.model.converged}
        scores = {k: score.error for k, fit in fits.items() if (score := self.work.score(fit.settings))}
        measures = {
            "cross-validated": scores if len(scores) == len(fits) else {},
            "held-out": {k: fit.held_out_errors.rmse for k, fit in fits.items()},
        }
        for measure, errors in measures.items():
            if finite := [k for k, error in errors.items() if math.isfinite(error)]:
                return min(finite, key=errors.__getitem__), measure
        return None, ""

    @property
    def winner(self) -> int | None:
        return self._verdict[0]

    @property
    def headline(self) -> str:
        winner, measure = self._verdict
        if winner is None:
            return f"{len(self.panels)} ways to fit the same data." if self.panels[1:] else "Add a panel to compare."
        guess, fit = naive(self.dataset), self.work.fits[self.panels[winner]]
        loses = fit.held_out_errors.rmse > guess.errors.rmse
        caveat = f", but on the held-out rows it loses to {guess.name}" if loses else ""
        among = "" if all(each in self.work.fits for each in self.panels) else " of those fitted"
        return f"{titles_of(self.panels)[winner]} has the lowest {measure} error{among}{caveat}."

    @property
    def small_print(self) -> str:
        return self.work.why_no_folds or f"Cross-validated: the mean ± one standard error over {method(self.dataset)}."

    def table(self, selected: int | None, *, in_full: bool) -> list[Row]:
        columns, rows = _ALL if in_full else _FEW, []
        for k, (title, tuning) in enumerate(zip(titles_of(self.panels), self.work.tuning_words, strict=True)):
            cells = self._cells(self.panels[k])
            name = f"{title} · {tuning}" if tuning else title
            shown = [name, *(cells.get(column, "") for column in columns)]
            rows.append(Row(shown, str(k), "select", selected=k == selected, winner=k == self.winner))
        if self.dataset.held_out.any():
            guess = naive(self.dataset)
            cells = {**_held_out(guess.errors), _SETTINGS: guess.name}
            rows.append(Row(["Naive guess", *(cells.get(column, "") for column in columns)]))
        return [Row(["", *columns]), *rows]

    def _cells(self, settings: Settings) -> dict[str, str]:
        fit, score = self.work.fits.get(settings), self.work.score(settings)
        cells = {_SETTINGS: settings_text(settings, self.dataset)}
        if fit is not None:
            support = f"{fit.support_count:,}" if fit.model.tube else "–"
            cells |= _held_out(fit.held_out_errors) | {"Support vectors": support, "Time": duration(fit.seconds)}
        if settings in self.work.failures:
            return cells | {_VALIDATED: "no fit"}
        if (fit and not fit.model.converged) or (score and not score.converged):
            return cells | {_VALIDATED: "not converged"}
        if score is None:
            waiting = "stopped" if settings in self.work.stopped else "…"
            return cells | {_VALIDATED: "–" if self.work.is_scored(settings) else waiting}
        measures = {"RMSE": score.rmse, "MAE": score.mae, "R²": score.r2}
        return cells | {f"Cross-validated {name}": _mean_and_error(values) for name, values in measures.items()}


def _held_out(errors: Errors) -> dict[str, str]:
    measures = {"RMSE": number(errors.rmse), "MAE": number(errors.mae), "R²": r_squared(errors.r2)}
    return {f"Held-out {name}": text for name, text in measures.items()}


def _mean_and_error(by_fold: Floats) -> str:
    mean = float(by_fold.mean())
    error = standard_error(by_fold) if math.isfinite(mean) else math.nan
    return f"{number(mean)} ± {number(error, 2)}" if math.isfinite(error) else number(mean)
