"""Plots, pages and tables of the figures that the scorers compute."""
