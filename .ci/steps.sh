# Running CI's steps side by side. Source it from a script that has a temporary folder in $work.

declare -A running=()

step() { printf '\n== %s (%d s in)\n' "$1" "$SECONDS"; }

# start NAME COMMAND…: runs it in the background, in a process group of its own, with a log.
start() {
  set -m
  (
    SECONDS=0
    "${@:2}"
    echo "$SECONDS" >"$work/$1.seconds"
  ) </dev/null >"$work/$1.log" 2>&1 &
  running[$1]=$!
  set +m
}

# finish NAME…: waits for each. If one failed, shows its log and ends the run.
finish() {
  local name status
  for name; do
    status=0
    wait "${running[$name]}" || status=$?
    unset "running[$name]"
    if ((status)); then
      step "$name FAILED"
      cat "$work/$name.log"
      step "$name FAILED with status $status; its log is above"
      exit "$status"
    fi
    step "$name passed in $(<"$work/$name.seconds") s"
  done
}

stop_all() {
  local group
  for group in "${running[@]}"; do kill -- "-$group" 2>/dev/null || true; done
  wait
}
