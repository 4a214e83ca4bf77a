#!/usr/bin/env bash
# The real filesystem MCP server. The time and git servers come with the dev extra.
set -euo pipefail
folder="${DEIXIS_TEST_TOOLS:-$HOME/.cache/deixis-test-tools}/mcp-node"

for program in git npm; do
    command -v $program >/dev/null || { apt-get update -q && apt-get install -y -q --no-install-recommends $program; }
done
if [ ! -x "$folder/node_modules/.bin/mcp-server-filesystem" ]; then
    mkdir -p "$folder"
    npm install --prefix "$folder" --no-audit --no-fund @modelcontextprotocol/server-filesystem@2026.8.31
fi
