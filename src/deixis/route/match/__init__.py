"""The matcher: a small network that reads a sentence against one tool.

It says how well the two agree, and which words or which option each argument takes. It only points: every value is
then made by code, from the user's own words or from the schema.
"""
