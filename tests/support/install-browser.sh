#!/usr/bin/env bash
# Installs Debian's Chromium and Firefox, unless they are there.
set -euo pipefail

has() {
  for name; do command -v "$name" >/dev/null && return; done
  return 1
}

packages=()
[[ -n ${CHROMIUM:-} ]] || has chromium chromium-browser || packages+=(chromium)
[[ -n ${FIREFOX:-} ]] || has firefox-esr firefox || packages+=(firefox-esr)
((${#packages[@]})) || exit 0
if ! has apt-get; then
  echo "Install ${packages[*]}, or set CHROMIUM and FIREFOX to the paths of Chromium or Chrome, and of Firefox." >&2
  exit 1
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
