"""The resident process: the command line's fast path, the web page and the drop-in model endpoint."""
