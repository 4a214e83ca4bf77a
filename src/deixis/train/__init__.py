"""Fitting of the shipped weights. Users never need this."""
