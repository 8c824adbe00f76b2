/* What each target's part of the device library supplies. Everything else on the device is portable C. */
#ifndef TEFF_DETAIL_GPU_PRIMITIVES_H
#define TEFF_DETAIL_GPU_PRIMITIVES_H

/* The library is built for the device, where the C library's headers are not available. */
typedef __UINT32_TYPE__ teff_u32_;
typedef __UINT64_TYPE__ teff_u64_;

/* Positions and sizes along axis 0, 1 or 2 of the block and of the grid. */
teff_u32_ teff_gpu_thread_(int axis);
teff_u32_ teff_gpu_threads_(int axis);
teff_u32_ teff_gpu_block_(int axis);
teff_u32_ teff_gpu_blocks_(int axis);

/* `lanes` has a bit for each lane of the warp that makes the call. */
teff_u32_ teff_gpu_warp_width_(void);
teff_u32_ teff_gpu_lane_(void);
teff_u64_ teff_gpu_active_lanes_(void);
teff_u64_ teff_gpu_ballot_(teff_u64_ lanes, int holds);
int teff_gpu_all_agree_(teff_u64_ key); /* for a whole warp */
teff_u32_ teff_gpu_shuffle_(teff_u64_ lanes, teff_u32_ word, teff_u32_ source_lane);
void teff_gpu_warp_barrier_(teff_u64_ lanes);
void teff_gpu_barrier_(void);
void teff_gpu_pause_(void);

/* Gives `number` back, hidden from the optimizer. */
teff_u64_ teff_gpu_opaque_(teff_u64_ number);

/* The block's shared memory, aligned to 128 bytes and sized by the launch. */
void *teff_gpu_shared_(void);

/* The device's table of atomic locks, which the back end stores in each module that it loads. */
teff_u32_ *teff_gpu_locks_(void);

/* The compiler itself replaces the calls of the rest. */

/* The mode of abi/gpu_launch.h that the code is being made for. */
teff_u32_ teff_gpu_mode_(void);

/* Whether the code is being made for the CPU after all. */
teff_u32_ teff_is_for_cpu_(void);

/* The TEFF_CELL_ bits of the each_ role at that offset in the arguments, which are 0 outside a fused chain.
 */
teff_u32_ teff_gpu_cell_(teff_u32_ place);

/* Gives `memory` back, with the promise that it is global memory that nothing writes during the launch. */
const void *teff_gpu_read_only_(const void *memory);

/* Whether the memory is a thread's own, which has one address in all threads and no atomic instructions. */
_Bool teff_gpu_is_local_(const void *memory);

/* Gives `number` back, but only once the body is inlined. So a loop of that length is unrolled only if the
 * body is small. */
teff_u32_ teff_gpu_late_(teff_u32_ number);

/* Whether the code is being made for a teff_formula_code_, and if so its sources and its value. */
_Bool teff_gpu_has_formula_(void);
teff_u32_ teff_gpu_formula_sources_(void);
double teff_gpu_formula_(const double *variables);

#endif
