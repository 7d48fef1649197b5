"""A fit's numbers, as the pages and the report show them."""

from dataclasses import replace

from svr_core import Model, Role
from svr_core.analysis.naive import naive
from svr_core.experiment.dataset_fit import Fitted
from svr_ui.live.frame import Stat
from svr_ui.text import duration, number, percent, r_squared

_HARDLY_BETTER = 0.95  # of the naive guess's error


def objective(model: Model) -> list[Stat]:
    units = "In the solver's units: standardised, unless that is switched off."
    norm = "½‖w‖²" if model.kernel.has_norm else "½βᵀKβ"
    is_noise = model.converged and Role.BOUNDED not in model.roles  # only bounded points have real slack
    parts = {norm: model.norm_squared / 2, "C·Σξ": 0.0 if is_noise else model.C * model.total_slack}
    if model.nu is not None:
        parts["C·ν·n·ε"] = model.C * model.nu * len(model.y) * model.epsilon
    terms = []
    for (label, value), concept in zip(parts.items(), ("norm", "loss", ""), strict=False):
        terms += [Stat(label, number(value), units, concept), Stat("+", "")]
    return [*terms[:-1], Stat("=", ""), Stat("objective", number(sum(parts.values())), units)]


def main_stats(fitted: Fitted) -> list[Stat]:
    """What a newcomer needs: how many points shape the curve, and whether it predicts better than a guess."""
    dataset, errors = fitted.dataset, fitted.held_out_errors
    count = f"{fitted.support_count:,} of {len(dataset.training):,}"
    support = Stat("Support vectors", count, "The training points on or outside the tube: only they shape the curve.")
    if not (held_out := len(dataset.testing)):
        return [support, _training_error(fitted)]
    guess = naive(dataset)
    return [
        support,
        Stat(
            "Held-out RMSE",
            number(errors.rmse),
            f"The typical error, in y's own units, on {held_out:,} points that the fit never saw.",
        ),
        Stat(
            f"… if {guess.name}",
            number(guess.errors.rmse),
            "The same error with no model at all. A useful fit is well below it.",
        ),
        Stat("Held-out R²", r_squared(errors.r2), "1 is perfect, and 0 is no better than those points' own average."),
    ]


def detail_stats(fitted: Fitted) -> list[Stat]:
    model, free, bounded = fitted.svr, fitted.count(Role.FREE), fitted.count(Role.BOUNDED)
    help = "Free support vectors lie on the tube's edge. Bounded ones have |β| = C and pay slack."
    stats = [Stat("free · bounded", f"{free:,} · {bounded:,}", help)]
    if fitted.dataset.held_out.any():
        help = "The tube is no prediction interval: nothing holds this share at any level."
        stats += [_training_error(fitted), Stat("Held out, in the tube", percent(fitted.held_out_in_tube), help)]
    verdict = "Not converged" if not model.converged else "Converged" if model.kernel.has_norm else "Stationary point"
    proof = f", relative duality gap {model.gap:.0e}" if model.kernel.has_norm else ""
    return [*stats, Stat(verdict, f"in {duration(fitted.seconds)}", f"{model.route}, {model.steps:,} steps{proof}.")]


def fit_stats(fitted: Fitted, details_place: str = "") -> list[Stat]:
    units = "In log y's units." if fitted.settings.log_target else "In y's own units."
    found = [] if fitted.settings.nu is None else [Stat("ε found", number(fitted.epsilon), units)]
    return [*found, *main_stats(fitted), *(replace(stat, place=details_place) for stat in detail_stats(fitted))]


def against_naive(fitted: Fitted) -> str:
    """A sentence, if the fit loses to the naive guess, or nearly."""
    guess, error = naive(fitted.dataset), fitted.held_out_errors.rmse
    loses = error > guess.errors.rmse and number(error) != number(guess.errors.rmse)
    if loses:
        return f"On the held-out rows this fit does worse than {guess.name}."
    is_close = error > _HARDLY_BETTER * guess.errors.rmse and fitted.support_count > 0
    return f"On the held-out rows this fit does hardly better than {guess.name}." if is_close else ""


def _training_error(fitted: Fitted) -> Stat:
    return Stat("Training RMSE", number(fitted.training_errors.rmse), "Root mean squared error, in y's own units.")


def units_note(fitted: Fitted) -> str:
    units = "ε is in log y's, and errors are in y's" if fitted.scaling.log_target else "ε and errors are in y's"
    return f"The objective and β are in the solver's units; {units}. The tube is no prediction interval."
