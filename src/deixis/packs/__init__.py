"""Words, paraphrases, replies and fitted weights."""
