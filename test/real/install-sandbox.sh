#!/usr/bin/env bash
# Fetches all that sandbox.real.ts needs, so that it can run without a network.
set -euo pipefail
cd "$(dirname "$0")/../.."

fetched="$PWD/node_modules/.cache/real-sandbox"
stamp=$(find test/real/install-sandbox.sh test/sandbox/projects -type f | sort | xargs cat | cksum)
[ "$(cat "$fetched/stamp" 2>/dev/null)" = "$stamp" ] && exit 0

rm -rf "$fetched"
mkdir -p "$fetched/packages"
cp -R test/sandbox/projects "$fetched/projects"
cd "$fetched/projects"

# The home folder of a user who has worked on each of the projects.
home="$fetched/home"
(cd node && npm install --silent --no-audit && npm pack --silent --pack-destination "$fetched/packages" is-number@7.0.0)
python3 -m pip download --quiet --dest "$fetched/packages" pytest==9.2.0 inflection==0.5.1
PYTHONUSERBASE="$home/.local" PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --quiet --user --ignore-installed \
  --no-warn-script-location --no-index --find-links "$fetched/packages" pytest inflection
(cd go && GOMODCACHE="$home/go/pkg/mod" go mod download -modcacherw)
(cd rust && CARGO_HOME="$home/.cargo" cargo fetch --quiet)
(cd maven && mvn --batch-mode --quiet -Dmaven.repo.local="$home/.m2/repository" test)

echo "$stamp" >"$fetched/stamp"
