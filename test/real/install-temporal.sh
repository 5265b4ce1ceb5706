#!/usr/bin/env bash
# Installs Temporal's development server from conda-forge, unless that is done already.
set -euo pipefail
cd "$(dirname "$0")"

[ -x node_modules/.temporal/bin/temporal ] && exit
command -v micromamba >/dev/null || { echo "Temporal's server is installed with micromamba, which is not on PATH." >&2; exit 1; }
micromamba create -qy -p "$PWD/node_modules/.temporal" -c conda-forge temporalio-cli
