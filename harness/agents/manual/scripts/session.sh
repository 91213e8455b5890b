# Makes separate commands feel like one shell: the working directory and exported variables last.
_workspace=$PWD _exports=$HOME/.milepost-exports
cd -- "$MILEPOST_FOLDER" || echo "Back in the workspace."
[ ! -f "$_exports" ] || . "$_exports"
unset MILEPOST_SESSION MILEPOST_FOLDER
_leave() {
    export -n PWD
    export -p >"$_exports"
    printf '\036%s\036' "${PWD/#"$_workspace"/.}"
}
trap '{ _leave; } 2>/dev/null' EXIT
