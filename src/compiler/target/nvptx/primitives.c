/* The device primitives for NVIDIA GPUs. Built for nvptx64, so every signature is scalar. */
#include <teff/detail/gpu/primitives.h>

#define READ_AXIS(name)                                       \
  (teff_u32_)(axis == 0   ? __nvvm_read_ptx_sreg_##name##_x() \
              : axis == 1 ? __nvvm_read_ptx_sreg_##name##_y() \
                          : __nvvm_read_ptx_sreg_##name##_z())

teff_u32_ teff_gpu_thread_(int axis) { return READ_AXIS(tid); }
teff_u32_ teff_gpu_threads_(int axis) { return READ_AXIS(ntid); }
teff_u32_ teff_gpu_block_(int axis) { return READ_AXIS(ctaid); }
teff_u32_ teff_gpu_blocks_(int axis) { return READ_AXIS(nctaid); }

teff_u32_ teff_gpu_warp_width_(void) { return 32; }
/* Blocks have one axis. Unlike %laneid, this form lets the optimizer relate a lane to its place in a team. */
teff_u32_ teff_gpu_lane_(void) { return teff_gpu_thread_(0) % teff_gpu_warp_width_(); }

/* clang has builtins for this and for the pause only from version 19. */
teff_u64_ teff_gpu_active_lanes_(void) {
  teff_u32_ lanes;
  __asm__ volatile("activemask.b32 %0;" : "=r"(lanes));
  return lanes;
}

teff_u64_ teff_gpu_ballot_(teff_u64_ lanes, int holds) {
  return __nvvm_vote_ballot_sync((teff_u32_)lanes, holds);
}

int teff_gpu_all_agree_(teff_u64_ key) {
  int agree;
  (void)__nvvm_match_all_sync_i64p(~0u, (long long)key, &agree);
  return agree;
}

teff_u32_ teff_gpu_shuffle_(teff_u64_ lanes, teff_u32_ word, teff_u32_ source_lane) {
  return (teff_u32_)__nvvm_shfl_sync_idx_i32((teff_u32_)lanes, (int)word, (int)source_lane, 31);
}

void teff_gpu_warp_barrier_(teff_u64_ lanes) { __nvvm_bar_warp_sync((teff_u32_)lanes); }

/* Unlike bar.sync, this form lets the lanes of a warp arrive apart, as they may after a team loop. */
void teff_gpu_barrier_(void) { __nvvm_barrier_sync(0); }

void teff_gpu_pause_(void) { __asm__ volatile("nanosleep.u32 100;"); }

extern __attribute__((address_space(3), aligned(128))) char teff_shared[];
void *teff_gpu_shared_(void) { return (void *)teff_shared; }

teff_u64_ teff_gpu_opaque_(teff_u64_ number) {
  __asm__("" : "+l"(number));
  return number;
}

/* The back end finds this by name. */
teff_u32_ *teff_locks;
teff_u32_ *teff_gpu_locks_(void) { return teff_locks; }
