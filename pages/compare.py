"""Compare: kernels and baselines side by side."""

from svr_ui.live.component import live_plot
from svr_ui.views.compare import CompareView

live_plot(CompareView)
