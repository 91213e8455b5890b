# get PATH OFFSET COUNT LIMIT: prints part of a file as base64.
[ -e "$1" ] || { echo "no such file in the sandbox"; exit 4; }
[ -f "$1" ] && [ -r "$1" ] || { echo "not a file that can be read. Pack a folder with tar first"; exit 1; }
[ "$(wc -c <"$1")" -le "$4" ] || { echo "past the limit of $(($4 >> 20)) MB. Split it first"; exit 1; }
tail -c "+$(($2 + 1))" "$1" 2>/dev/null | head -c "$3" | base64
