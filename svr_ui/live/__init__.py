"""The live plot: a view draws frames on the server, and a thin script paints them and sends input back."""
