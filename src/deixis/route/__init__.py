"""From a sentence to a decision, with no I/O."""
