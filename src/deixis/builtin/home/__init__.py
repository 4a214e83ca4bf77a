"""Home Assistant, through its MCP server."""
