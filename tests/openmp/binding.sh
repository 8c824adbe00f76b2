#!/bin/bash
# binding.sh LINKED RUNTIME [WITH-TEFF BARE]: an OpenMP runtime's binding changes neither Teff's threads nor their
# processors. The arguments are builds of probe.c: one that is linked to Teff and to the library RUNTIME, one that is
# linked to Teff alone, and one that is linked to neither. RUNTIME is "static" if LINKED contains it.
set -eu
linked=$1 runtime=$2 with_teff=${3:-} bare=${4:-}
unset "${!OMP_@}" "${!GOMP_@}" "${!KMP_@}" TEFF_THREADS
export KMP_WARNINGS=false
read -r cores first others <<<"$("$linked")"
last=${others##* }
if [ "$cores" -lt 2 ]; then
  echo "SKIPPED: a binding shows only with several cores"
  exit 77
fi

failed=0
# same COMMAND...: it prints the same under each of the bindings as under none.
same() {
  local wanted got binding
  wanted=$("$@")
  for binding in "${bindings[@]}"; do
    got=$(env $binding "$@" 2>/dev/null) || got="a failure"
    [ "$got" != "$wanted" ] || continue
    echo "$binding $*: wanted $wanted, but got $got"
    failed=1
  done
}

bindings=(OMP_PROC_BIND=true OMP_PROC_BIND=spread "OMP_PROC_BIND=close OMP_NUM_THREADS=1" OMP_PROC_BIND=master
  OMP_PLACES=cores OMP_PLACES=threads OMP_PLACES=sockets "OMP_PLACES=cores(1)" "OMP_PLACES={$first}" "OMP_PLACES={$last}"
  "OMP_PLACES=cores OMP_PROC_BIND=false" "GOMP_CPU_AFFINITY=$first" "GOMP_CPU_AFFINITY=$last,$first"
  "KMP_AFFINITY=compact OMP_NUM_THREADS=1" "KMP_AFFINITY=scatter,0,1 OMP_NUM_THREADS=1"
  "KMP_AFFINITY=explicit,proclist=[$last]")
region=region
[ "$runtime" != static ] || region=

same "$linked"
same "$linked" $region
same "$linked" $region thread
same "$linked" $region restart
same env TEFF_THREADS=2 "$linked" $region
same env TEFF_THREADS=4096 "$linked" $region
# The job's own mask is never exceeded.
same taskset -c "$last" "$linked" $region
same taskset -c "$first" "$linked" $region
same taskset -c "${others// /,}" "$linked" $region
# Each of a launcher's unbound ranks gets its own slice, though the runtime gives them all one first place.
slices() { for rank in 0 1; do MPI_LOCALRANKID=$rank MPI_LOCALNRANKS=2 "$@" | cut -d ' ' -f 1; done; }
for binding in OMP_PROC_BIND=true OMP_PLACES=cores; do
  [ "$(slices env $binding "$linked" $region)" = "$(slices "$linked")" ] || { echo "$binding: other slices"; failed=1; }
  got=$(env $binding MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 "$linked" $region)
  [[ "${got#* } " != "$first "* ]] || { echo "$binding: rank 1 runs on processor $first"; failed=1; }
done

if [ -n "$bare" ]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cp "$runtime" "$work/libgomp-a34b3233.so.1"
  same "$with_teff" "load=$runtime" region
  same "$with_teff" restart "load=$runtime" region
  same "$bare" "load=$runtime" region
  same "$bare" "load=$work/libgomp-a34b3233.so.1" region
  # A binding that the program makes for itself stands, whether the runtime starts before or after it.
  bindings=(OMP_PROC_BIND=true OMP_PLACES=cores "KMP_AFFINITY=compact")
  same "$with_teff" "bind=$first"
  same "$with_teff" "bind=$last" "load=$runtime" region
  same "$with_teff" "bind=$first" "load=$runtime" region
  same taskset -c "$last" "$bare" "load=$runtime" region
fi
bindings=(OMP_PROC_BIND=true OMP_PLACES=cores)
same "$linked" "bind=$last"
bindings=(KMP_AFFINITY=norespect,compact)
same taskset -c "$last" "$linked" $region
exit $failed
