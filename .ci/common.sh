# Sourced by every script in this folder. Each installs what it needs into $work.
set -euo pipefail
shopt -s inherit_errexit
unset PYTHONDONTWRITEBYTECODE # the tests start many processes, and each would compile its imports
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

apt_install() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local apt=($([[ $EUID == 0 ]] || echo sudo) flock /run/lock/tflite-parse-apt
    env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

quietly() { "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }; }
