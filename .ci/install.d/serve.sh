#!/usr/bin/env bash
# The browser for the web page's tests, and systemd's own check of the unit.
set -euo pipefail
if ! command -v chromium >/dev/null || ! command -v systemd-analyze >/dev/null; then
    apt-get update -q
    apt-get install -y -q --no-install-recommends chromium fonts-dejavu-core systemd
fi
