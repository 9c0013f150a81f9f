"""Measurements of speed and ranking. `make bench` runs them."""
