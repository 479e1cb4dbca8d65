#!/usr/bin/env bash
# Installs Debian's Chromium, unless there is one.
set -euo pipefail

if [[ -n ${CHROMIUM:-} ]] || command -v chromium >/dev/null || command -v chromium-browser >/dev/null; then
  exit
fi
if ! command -v apt-get >/dev/null; then
  echo "Install Chromium, or set CHROMIUM to the path of Chromium or Chrome." >&2
  exit 1
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends chromium >/dev/null
