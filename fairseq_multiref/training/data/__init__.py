"""Data-bins, and the multi-target dataset over them."""
