"""Answers from the owner's notes."""
