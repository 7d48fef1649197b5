"""What the pages share: the visitor's state, the figures, the live plot and the exports."""
