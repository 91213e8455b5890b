# put PATH EXECUTABLE: writes stdin to a file. One that exists keeps its mode.
set -e
if [ -e "$1" ]; then
    [ -f "$1" ] || { echo "not a file. Give the file's own path in the sandbox"; exit 1; }
    cat >"$1"
else
    mkdir -p "${1%/*}/"
    cat >"$1"
    [ "$2" = 0 ] || chmod +x "$1"
fi
