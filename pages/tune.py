"""Tune: choose settings by looking at cross-validated scores."""

from svr_ui.live.component import live_plot
from svr_ui.views.tune import TuneView

live_plot(TuneView)
