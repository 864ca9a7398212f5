set -eu
umask 022
unit=/etc/systemd/system/hkminion.service
config=/etc/hakube/minion.yaml

fail() { echo "$*" >&2; exit 1; }
digest_of() { if [ -f "$1" ]; then sha256sum <"$1" | cut -d' ' -f1; fi; }

# Sets arch, program and packaged. A package's program and unit are left to the package.
survey() {
  [ -d /run/systemd/system ] || fail "it does not run systemd"
  arch=$(uname -m)
  case $arch in
  x86_64) arch=amd64 ;;
  aarch64) arch=arm64 ;;
  esac
  packaged=false program=/usr/local/bin/hkminion
  if [ -x /usr/bin/hkminion ] && [ ! -e $unit ] && systemctl cat hkminion.service >/dev/null 2>&1; then
    packaged=true program=/usr/bin/hkminion
  elif [ ! -w /usr/local/bin ]; then
    program=/opt/bin/hkminion
  fi
}

# put FILE MODE [DIGEST] replaces a file with the standard input, if that has the digest.
put() {
  mkdir -p "${1%/*}" && draft=$(mktemp "${1%/*}/.hakube-XXXXXX") || return
  if ! cat >"$draft"; then
    echo "cannot write $1" >&2
  elif [ $# = 3 ] && [ "$(digest_of "$draft")" != "$3" ]; then
    echo "what arrived for $1 does not have the SHA-256 $3" >&2
  elif chmod "$2" "$draft" && sync "$draft" && mv -f "$draft" "$1"; then
    return
  fi
  rm -f "$draft"
  return 1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --globoff --noproxy '*' --connect-timeout 10 --max-time 600 "$1"
  else
    no_proxy='*' timeout 600 python3 -c 'import shutil, sys, urllib.request
shutil.copyfileobj(urllib.request.urlopen(sys.argv[1], timeout=30), sys.stdout.buffer)' "$1"
  fi
}

# start UNIT-TEXT
start() {
  $packaged || printf %s "$1" | sed "s|/usr/local/bin/hkminion|$program|" | put $unit 644
  systemctl daemon-reload
  systemctl enable --quiet hkminion.service
  systemctl restart hkminion.service
}
