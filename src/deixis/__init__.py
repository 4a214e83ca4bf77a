"""Deixis: a French or English sentence becomes one exact call from a closed table."""
