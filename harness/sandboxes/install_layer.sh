# Runs the script $1 in the throwaway container, and prints $PREFIX as a tar archive. All else goes to stderr.
set -e

# borrow PROGRAM PACKAGE...: gets a missing installer from Debian.
# Unpacking in memory and linking is several times quicker than installing.
borrow() {
  command -v "$1" >/dev/null && return
  local folder
  folder=$(mktemp -d)
  chmod 755 "$folder"
  mkdir "$folder/root"
  apt-get update -qq
  apt-get install -qq -y --download-only --no-install-recommends -o Dir::Cache::archives="$folder" "${@:2}" >/dev/null
  printf '%s\0' "$folder"/*.deb | xargs -0 -P 4 -I {} dpkg-deb --extract {} "$folder/root"
  link_missing "$folder/root" ""
}

link_missing() {
  local entry there
  for entry in "$1"/*; do
    there=$2/${entry##*/}
    if [ -d "$entry" ] && [ -d "$there" ]; then
      link_missing "$entry" "$there"
    elif [ -e "$entry" ] && [ ! -e "$there" ]; then
      ln -sf "$entry" "$there"
    fi
  done
}
export -f borrow link_missing

cd "$(mktemp -d)"
DEBIAN_FRONTEND=noninteractive timeout "$2" bash -euo pipefail "$1" </dev/null >&2
chmod -R a+rX,go-w "$PREFIX"
tar -cC / "${PREFIX#/}"
