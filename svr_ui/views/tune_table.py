"""Tune's table: the models that the search ranked, and what tuning one of them gave."""

from collections.abc import Mapping

from svr_core.analysis.scores import Score
from svr_core.analysis.search import SAMPLE, Findings
from svr_core.analysis.tuning import Tuned
from svr_core.data.dataset import Dataset
from svr_core.experiment.phrases import in_full
from svr_core.experiment.settings import Settings
from svr_ui.live.frame import Row
from svr_ui.text import number, percent

_COLUMNS = ("Cross-validated RMSE", "Support vectors in a fold")


def table(
    dataset: Dataset,
    previewed: Settings,
    findings: Findings | None,
    tuned: Tuned | None,
    tuned_name: str,
    scores: Mapping[Settings, Score],
) -> list[Row]:
    """The rows' keys are "best", "sparsest" and the ranks from 1."""

    def row(key: str, label: str, settings: Settings, score: Score, is_chosen: bool = False) -> Row:
        cells = [label, score_text(score), percent(float(score.support_share.mean()))]
        help = f"{in_full(settings, dataset)}; {settings.describe(dataset, settings.parameters[:2])}"
        return Row(cells, key, "offer", selected=settings == previewed, winner=is_chosen, help=help)

    rows, sample = [], rows_searched(findings, dataset)
    if tuned is not None:
        best, sparsest = f"the best of {len(tuned.tried)} settings", "the sparsest within one standard error"
        rows.append(row("best", f"Tuned {tuned_name}: {best}", tuned.best, scores[tuned.best]))
        rows.append(row("sparsest", f"Tuned {tuned_name}: {sparsest}", tuned.sparsest, scores[tuned.sparsest]))
    if findings is not None:
        for rank, each in enumerate(findings.ranked, 1):
            label = f"{rank}. {each.phrase[0].upper()}{each.phrase[1:]}{sample if tuned else ''}"
            rows.append(row(str(rank), label, each.settings, each.score, each is findings.chosen))
    return [Row([f"Models tried{'' if tuned else sample}", *_COLUMNS]), *rows] if rows else []


def rows_searched(findings: Findings | None, dataset: Dataset) -> str:
    """Which rows the list's scores come from, if not from all the training rows."""
    wild = findings.wild_rows if findings else 0
    sample = [f"on {SAMPLE:,} rows"] * (len(dataset.training) - wild > SAMPLE)
    told = ", ".join(sample + [f"without {wild:,} far-out row{'s' * (wild > 1)}"] * bool(wild))
    return told and f" ({told})"


def score_text(score: Score) -> str:
    return f"{number(score.error)} ± {number(score.standard_error, 2)}" if score.converged else "not converged"


def why_chosen(findings: Findings | None, dataset: Dataset) -> str:
    if findings is None:
        return ""
    if findings.nothing_found:
        return "Nothing was found: no model is clearly better than a flat line."
    if dataset.is_forecast:
        return "The list's ★ is the likeliest cautious forecast, unless another beats it in every fold."
    return "The list's ★ is the simplest model that is about as good as the best."
