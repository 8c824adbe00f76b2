#!/bin/bash
# cores.sh PROBE LIBMPI RUN-RANKS...: under Open MPI, ranks share out all of the job's cores unless somebody asked for
# a binding. PROBE is a build of ../openmp/probe.c that is linked to an OpenMP runtime.
set -eu -o pipefail
probe=$1 libmpi=$2
shift 2
run_ranks=("$@")
unset "${!OMP_@}" "${!GOMP_@}" "${!KMP_@}" TEFF_THREADS
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HOME=$work

case $("${run_ranks[@]}" 1 env) in
*PRTE_LAUNCHED=*) version=5 ;;
*OMPI_MCA_orte_*) version=4 ;;
*) echo "SKIPPED: the launcher is not Open MPI's" && exit 77 ;;
esac
read -r cores processors <<<"$("$probe")"
first=${processors%% *} last=${processors##* }
[ "$cores" -ge 2 ] || { echo "SKIPPED: a binding shows only with several cores" && exit 77; }

failed=0
# expect THREADS PROCESSORS COMMAND...: what the ranks have between them. The second may be a pattern.
expect() {
  local threads=$1 mask=$2 lines got
  shift 2
  lines=$("$@" 2>errors) || { cat errors; lines=0; }
  got="$(awk '{ sum += $1 } END { print sum }' <<<"$lines") on $(cut -s -d ' ' -f 2- <<<"$lines" | tr ' ' '\n' | sort -nu | xargs)"
  [[ $got == "$threads on "$mask ]] && return
  echo "$*: wanted $threads on $mask, but got $got"
  failed=1
}
run() { "${run_ranks[@]}" "$@"; }
shared() { expect "$cores" "$processors" "$@"; }
one_core=$(run 1 --bind-to core env TEFF_THREADS=1 "$probe" | cut -d ' ' -f 2-)
kept() { expect 1 "$one_core" "$@"; }

# The default binding.
shared run 1 "$probe"
shared run 2 "$probe"
shared run 2 "$probe" restart
shared run 1 "$probe" "load=$libmpi" mpi
shared run 1 sh -c '"$@"; true' wrapper "$probe"
shared run 1 "$probe" --bind-to core
shared run 1 --map-by node "$probe"
shared run 1 --map-by ppr:1:node "$probe"
expect $((cores > 3 ? cores : 3)) "$processors" run 3 "$probe"
expect $((cores > 3 ? cores : 3)) "$processors" run 3 --bind-to none "$probe"
TEFF_THREADS=2 expect 2 "$processors" run 1 "$probe"
expect 1 "$last" taskset -c "$last" "${run_ranks[@]}" 1 "$probe"
OMPI_MCA_hwloc_base_binding_policy=none shared run 1 "$probe"

# An OpenMP runtime binds the first thread within the rank's mask.
for binding in OMP_PROC_BIND=true OMP_PLACES=threads; do
  expect "$cores" "$processors" run 1 env $binding "$probe"
  expect "$cores" "$processors" run 2 --bind-to none env $binding "$probe"
  expect 1 "$one_core" run 1 --bind-to core env $binding "$probe"
done

# Requests on the command line.
kept run 1 --bind-to core "$probe"
kept run 1 --bind-to core "$probe" "load=$libmpi" mpi
kept run 1 --map-by core "$probe"
kept run 1 --map-by slot:PE=1 "$probe"
kept run 1 --cpu-set 0 --bind-to core "$probe"
kept run 1 --mca hwloc_base_binding_policy core "$probe"
expect 2 "*" run 2 --bind-to core "$probe"
expect 1 "$first" run 1 taskset -c "$first" "$probe"
expect 1 "$last" run 1 sh -c 'exec taskset -c "$@"' wrapper "$last" "$probe"
echo "rank 0=localhost slot=0" >ranks
kept run 1 --rankfile ranks "$probe"
echo "--mca hwloc_base_binding_policy core" >tuning
kept run 1 --tune tuning "$probe"

# Requests in the environment and in files.
policy=hwloc_base_binding_policy
OMPI_MCA_hwloc_base_binding_policy=core kept run 1 "$probe"
if [ $version = 5 ]; then
  policy=hwloc_default_binding_policy
  PRTE_MCA_hwloc_default_binding_policy=core kept run 1 "$probe"
  PRTE_MCA_rmaps_default_mapping_policy=core:PE=1 kept run 1 "$probe"
  kept run 1 --prtemca $policy core "$probe"
  mkdir .prte
  echo "$policy = core" >.prte/mca-params.conf
  kept run 1 "$probe"
  rm -r .prte
else
  echo "$policy = core" >parameters
  kept run 1 --am parameters "$probe"
  OMPI_MCA_mca_base_param_files=$work/parameters kept run 1 "$probe"
  # Once MPI runs, it tells of a request in a file that cannot be found.
  cp parameters fleeting
  OMPI_MCA_mca_base_param_files=$work/fleeting kept run 1 sh -c 'rm fleeting; exec "$@"' wrapper "$probe" "load=$libmpi" mpi
  mkdir etc
  cp parameters etc/openmpi-mca-params.conf
  OPAL_SYSCONFDIR=$work/etc kept run 1 "$probe"
fi
mkdir .openmpi
printf '# %s = core\nbtl_base_warn_component_unused = 0\n' $policy >.openmpi/mca-params.conf
shared run 1 "$probe"
echo "  $policy=core" >>.openmpi/mca-params.conf
kept run 1 "$probe"
exit $failed
