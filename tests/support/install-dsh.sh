#!/usr/bin/env bash
# Installs npm's dsh, and a Node that can run it, in the folder that is given.
set -euo pipefail

mkdir -p "$1"
cp "$(dirname "$0")/dsh-package.json" "$1/package.json"
cd "$1"

if [[ ! -x node/bin/node ]]; then
  if node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)' 2>/dev/null; then
    mkdir -p node/bin
    ln -sf "$(node -p process.execPath)" node/bin/node
  elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/node" --override-channels --channel conda-forge nodejs=24
  else
    echo "dsh needs Node 24. Put it on PATH, or install micromamba, with which this script fetches it." >&2
    exit 1
  fi
fi
# pnpm, because npm takes many minutes to resolve this tree.
PATH="$PWD/node/bin:$PATH" npx --yes pnpm@10 install \
  --ignore-scripts --no-lockfile --config.node-linker=hoisted --loglevel=error
