"""Deixis in the place of a model, behind Ollama's or OpenAI's protocol."""
