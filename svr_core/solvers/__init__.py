"""The methods behind `fit`, one a file."""
