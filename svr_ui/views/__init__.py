"""What each page shows in the live plot, and what its controls do."""
