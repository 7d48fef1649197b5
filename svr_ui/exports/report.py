"""One HTML file with the figure and its numbers, which opens offline."""

from collections.abc import Mapping
from html import escape

from plotly.offline import get_plotlyjs

from svr_core.experiment.advice import explain
from svr_core.experiment.dataset_fit import Fitted
from svr_core.experiment.experiment import Data
from svr_core.experiment.phrases import in_full, phrase
from svr_ui.exports.explanation import Section, explanation
from svr_ui.figures.encoding import for_export, to_json
from svr_ui.figures.points import EXPORTED
from svr_ui.figures.style import Figure
from svr_ui.live.frame import Plot, Row
from svr_ui.text import for_plotly
from svr_ui.views.picture import overview
from svr_ui.views.readouts import against_naive, fit_stats, objective, units_note


def report(data: Data, fitted: Fitted, options: Mapping[str, str]) -> str:
    dataset, settings = fitted.dataset, fitted.settings
    picture = overview(data, fitted, limit=EXPORTED)
    logged = [dataset.column_at(k).name for k in settings.log_features] + [
        dataset.selection.target
    ] * settings.log_target
    left_out = sorted({*dataset.selection.left_out, *data.edits.deleted})
    facts = {
        "Target": dataset.selection.target,
        "Features": ", ".join(column.name for column in dataset.columns),
        "Points": f"{len(dataset.y):,}, of which {dataset.held_out.sum():,} held out"
        + (", edited by hand" if data.edits else ""),
        **({"Rows left out by hand": ", ".join(map(str, left_out))} if left_out else {}),
        "Kernel": in_full(settings, dataset),
        "Settings": ", ".join(
            [
                settings.describe(dataset, settings.parameters[:2]),
                "standardised" if settings.standardise else "not standardised",
                *(f"{name} on a log scale" for name in logged),
            ]
        ),
        **{stat.label: stat.value for stat in [*objective(fitted.svr), *fit_stats(fitted)] if stat.value},
    }
    rows = "".join(f"<tr><th>{escape(name)}<td>{escape(value)}" for name, value in facts.items())
    sections = list(explanation(fitted, options))
    plots = [Plot("main", picture.figure), *(plot for section in sections for plot in section.plots)]
    figures = to_json(list(map(_exported, plots))).replace("<", "\\u003c")  # so that no text can close the script
    title = escape(f"Support vector regression: {dataset.source.name}")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'unsafe-inline' 'unsafe-eval' data: blob:">
<title>{title}</title>
<style>body{{font:15px/1.5 system-ui,sans-serif;max-width:1100px;margin:2em auto;padding:0 1em}}
th,td{{text-align:left;padding-right:2em}}
section table{{display:block;max-height:22em;overflow:auto;white-space:nowrap}}
.plots{{display:flex;flex-wrap:wrap}}.plot{{width:100%;height:400px}}#figure{{height:560px}}
.tile{{width:max(25%,170px);height:210px}}</style>
<h1>{title}</h1>
<div id="figure" class="plot main"></div>
<p>Fitted as {escape(phrase(settings, dataset))}.
{escape(against_naive(fitted))} {escape(explain(fitted))} {escape(picture.footnote)}</p>
<table>{rows}</table>
<p>{escape(units_note(fitted))}</p>
{"".join(map(_section, sections))}
<p>Made with SVR Explorer.</p>
<script>{get_plotlyjs()}</script>
<script>const figures = {figures};
const config = {{responsive: true, displaylogo: false, showSendToCloud: false}};
document.querySelectorAll(".plot").forEach((node, k) => Plotly.newPlot(node, {{...figures[k], config}}));
</script></html>"""


def _exported(plot: Plot) -> Figure:
    title = {"tile": f"{plot.title}: {plot.caption}", "detail": plot.title}.get(plot.size, "")
    figure = for_export(plot.figure, for_plotly(title))
    figure["layout"]["legend"] = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}  # for a phone
    if title:  # it takes the legend's place
        figure["layout"]["showlegend"] = False
    if plot.size == "tile":
        figure["layout"]["margin"] = {"l": 45, "r": 10, "t": 35, "b": 25}
    return figure


def _section(section: Section) -> str:
    plots = "".join(f'<div class="plot {plot.size}"></div>' for plot in section.plots)
    rows = "".join(
        "<tr>"
        + "".join(f"<{'td' if k else 'th'}>{escape(cell)}" for cell in (row.cells if isinstance(row, Row) else row))
        for k, row in enumerate(section.table)
    )
    parts = f'<div class="plots">{plots}</div><table>{rows}</table><p>{escape(section.sentence)}</p>'
    return f"<section><h2>{escape(section.heading)}</h2>{parts}</section>"
