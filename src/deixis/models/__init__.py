"""The encoder, and the optional language models."""
