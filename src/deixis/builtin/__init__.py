"""Tools that come with Deixis."""

# "module:function", each `(config) -> Source | None`; None when its program or its config is absent.
FACTORIES: list[str] = [
    # one a line
    "deixis.builtin.desk:build",
    "deixis.builtin.machine:build",
    "deixis.builtin.vms:build",
    "deixis.builtin.backups:build",
    "deixis.builtin.home:build",
]
