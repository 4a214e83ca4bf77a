"""Thin front ends on the assistant."""
