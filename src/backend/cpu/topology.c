#include "backend/cpu/topology.h"

#include "backend/backend.h"
#include "backend/cpu/quota.h"
#include "backend/cpu/rank_share.h"
#include "base/lock.h"
#include <limits.h>
#include <sched.h>
#include <teff/detail/abi/kernel.h>
#include <teff/span.h>

static pthread_mutex_t topology_lock = PTHREAD_MUTEX_INITIALIZER;
HOLD_ACROSS_FORK(topology_lock)
static hwloc_topology_t topology;
static node_rank among_ranks;
static int stated_threads;
static int sharers = 1; /* the ranks that have this same topology */
static int quota = INT_MAX;

void share_cores(node_rank place, int threads) {
  among_ranks = place;
  stated_threads = threads;
}

/* Loading takes milliseconds, so it waits until a launch needs threads. NULL if it fails. */
static hwloc_topology_t allowed_topology(void) {
  pthread_mutex_lock(&topology_lock);
  hwloc_topology_t loading;
  if (!topology && hwloc_topology_init(&loading) == 0) {
    hwloc_topology_set_flags(loading, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
    /* This component visits every processor, even outside the mask, and Linux already tells what it finds. */
    hwloc_topology_set_components(loading, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(loading) == 0) {
      sharers = take_own_share(loading, among_ranks, stated_threads);
      /* The ranks of a job on one node are in one control group, if it has a quota at all. */
      quota = processor_quota() / (stated_threads ? 1 : teff_max(among_ranks.count, 1));
      topology = loading;
    } else {
      hwloc_topology_destroy(loading);
    }
  }
  hwloc_topology_t loaded = topology;
  pthread_mutex_unlock(&topology_lock);
  return loaded;
}

static int count_of(hwloc_obj_type_t type) {
  hwloc_topology_t allowed = allowed_topology();
  if (!allowed) return 1;
  return (int)hwloc_get_nbobjs_by_depth(allowed, hwloc_get_type_or_below_depth(allowed, type));
}

int core_count(void) {
  const int cores = count_of(HWLOC_OBJ_CORE);
  return teff_max(teff_min(cores / sharers, quota), 1);
}

int hardware_thread_count(void) {
  const int threads = count_of(HWLOC_OBJ_PU);
  return teff_max(teff_min(threads, quota), 1);
}

/* The depth of the places that `workers` fill, or -1. */
static int depth_filled_by(int workers) {
  const hwloc_obj_type_t type = workers == count_of(HWLOC_OBJ_CORE) ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
  hwloc_topology_t allowed = allowed_topology();
  return allowed && workers == count_of(type) ? hwloc_get_type_or_below_depth(allowed, type) : -1;
}

void bind_worker(pthread_t thread, int place, int workers) {
  hwloc_topology_t allowed = allowed_topology();
  if (!allowed) return;
  /* A new thread has its creator's mask, which may be narrower than the process's. */
  const int depth = depth_filled_by(workers);
  hwloc_obj_t processors =
      depth < 0 ? hwloc_get_root_obj(allowed) : hwloc_get_obj_by_depth(allowed, depth, (unsigned)place);
  hwloc_set_thread_cpubind(allowed, thread, processors->cpuset, 0);
}

int place_of_caller(int workers) {
  const int depth = depth_filled_by(workers);
  hwloc_obj_t place =
      depth < 0 ? NULL : hwloc_get_pu_obj_by_os_index(allowed_topology(), (unsigned)sched_getcpu());
  while (place && place->depth > depth) place = place->parent;
  return place ? (int)place->logical_index : -1;
}

void forget_topology(void) {
  if (topology) hwloc_topology_destroy(topology);
  topology = NULL;
  share_cores((node_rank){0, 0}, 0);
}

static size_t last_level_bytes(hwloc_topology_t allowed, int most_caches) {
  size_t bytes = 0;
  for (hwloc_obj_t cache = NULL; allowed && most_caches-- > 0 &&
                                 (cache = hwloc_get_next_obj_by_type(allowed, HWLOC_OBJ_L3CACHE, cache));)
    bytes += cache->attr->cache.size;
  return bytes ? bytes : (size_t)32 << 20;
}

static bool exceeds(double bytes, int most_caches) {
  /* A small launch must not wait for the topology. */
  return bytes > 8 << 20 && bytes > (double)last_level_bytes(allowed_topology(), most_caches);
}

bool exceeds_cache(double bytes) { return exceeds(bytes, INT_MAX); }
bool exceeds_one_cache(double bytes) { return exceeds(bytes, 1); }

size_t core_cache_bytes(void) {
  hwloc_topology_t allowed = allowed_topology();
  hwloc_obj_t cache = allowed ? hwloc_get_next_obj_by_type(allowed, HWLOC_OBJ_L2CACHE, NULL) : NULL;
  return cache && cache->attr->cache.size ? cache->attr->cache.size : (size_t)1 << 20;
}

uint8_t best_instructions(void) {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
    return TEFF_BASELINE_;
  const int wide = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  return wide ? TEFF_AVX512_ : TEFF_AVX2_;
#else
  return TEFF_BASELINE_;
#endif
}
