"""The parts of Data and Explore that Streamlit draws, on tables that are hardly tables."""

import pytest
from streamlit.testing.v1 import AppTest

from benchmarks.driving import ROOT
from svr_core.experiment.experiment import Experiment
from svr_ui.live.frame import Job
from svr_ui.state.upload import Upload
from svr_ui.state.visitor import Visitor
from svr_ui.views.explore import ExploreView

DEGENERATE = {
    "one row": "x,y\n1,2",
    "two rows": "x,y\n1,2\n2,3",
    "constant x": "x,y\n" + "3,1\n3,2\n" * 10,
    "constant y": "x,y\n" + "1,5\n2,5\n" * 10,
    "huge": "x,y\n1e90,1e95\n2e90,3\n5,4",
}
SECTIONS = {
    "Table of points": "Points (CSV)",
    "Predict": "Download the prediction",
    "Show the code": "Points (CSV)",
    "Save and share": "Report (HTML)",
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_every_section_is_drawn_with_its_download(name):
    visitor = Visitor(Experiment.starting())
    visitor.adopt(Upload("odd.csv", DEGENERATE[name].encode()))
    assert visitor.experiment.data.is_own
    list(ExploreView(visitor).frames(Job()))

    def downloads(page, **widgets):
        app = AppTest.from_file(ROOT / "pages" / f"{page}.py", default_timeout=30)
        for key, value in {"visitor": visitor, **widgets}.items():
            app.session_state[key] = value
        assert not app.run().exception
        return [button.proto.label for button in app.get("download_button")]

    assert downloads("data", table=True) == ["Save experiment"]
    for section, label in SECTIONS.items():
        assert label in downloads("explore", section=section)
