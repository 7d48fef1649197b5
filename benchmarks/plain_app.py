"""The app that anyone would write first, to measure ours against: a slider, scikit-learn and a chart."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from sklearn.svm import SVR


@st.cache_data
def points(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The Explore page's training data in kind and number: a noisy sine, standardised, less the held-out fifth."""
    random = np.random.default_rng(0)
    x = random.uniform(-3, 3, size * 4 // 5)
    y = np.sin(1.5 * x) + random.normal(0, 0.2, len(x))
    return (x - x.mean()) / x.std(), (y - y.mean()) / y.std()


x, y = points(int(st.query_params["size"]))
C = 10 ** st.slider("log C", -3.0, 5.0, 1.0, 0.02)
model = SVR(C=C, gamma=1.0, epsilon=0.3).fit(x[:, None], y)
grid = np.linspace(x.min(), x.max(), 500)
curve = model.predict(grid[:, None])
figure = go.Figure([go.Scatter(x=grid, y=curve + lift, mode="lines") for lift in (-0.3, 0, 0.3)])
figure.add_scatter(x=x, y=y, mode="markers")
figure.add_scatter(x=x[model.support_], y=y[model.support_], mode="markers")
st.plotly_chart(figure.update_layout(title=f"C = {C}"))
