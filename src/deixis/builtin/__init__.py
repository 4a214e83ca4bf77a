"""Tools that come with Deixis."""
