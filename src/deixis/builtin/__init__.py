"""Tools that come with Deixis."""

# "module:function", each `(config) -> Source | None`; None when its program or its config is absent.
FACTORIES: list[str] = [
    # one a line
]
