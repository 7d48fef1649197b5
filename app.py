"""SVR Explorer's entry point: navigation and routes."""

import streamlit as st

from svr_ui import first_start

with first_start.slow_imports():
    from svr_ui.chrome import open_page
    from svr_ui.learn import catalogue
    from svr_ui.live import server


def main() -> None:
    pages = [
        st.Page("pages/explore.py", title="Explore", default=True),
        st.Page("pages/data.py", title="Data"),
        st.Page("pages/compare.py", title="Compare"),
        st.Page("pages/tune.py", title="Tune"),
        st.Page("pages/explain.py", title="Explain"),
    ]
    learn = [st.Page(f"pages/{page.path}.py", title=page.title) for page in catalogue.PAGES]
    open_page(st.navigation({"": pages, "Learn": learn}, position="top"))


app = st.App(main, routes=server.routes(), middleware=server.MIDDLEWARE, lifespan=server.lifespan)
