"""SVR Explorer's entry point: navigation and routes."""

import streamlit as st

from svr_ui.chrome import open_page
from svr_ui.live import server


def main() -> None:
    pages = [
        st.Page("pages/explore.py", title="Explore", default=True),
        st.Page("pages/data.py", title="Data"),
        st.Page("pages/compare.py", title="Compare"),
        st.Page("pages/tune.py", title="Tune"),
        st.Page("pages/understand.py", title="Five understandings"),
        st.Page("pages/solver.py", title="Solver"),
    ]
    open_page(st.navigation(pages, position="top"))


app = st.App(main, routes=server.routes(), lifespan=server.lifespan)
