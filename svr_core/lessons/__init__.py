"""The computations behind the lessons, in the solver's units."""
