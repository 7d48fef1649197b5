"""The parts of pages that are made of Streamlit's own widgets."""
