#include "copy/transpose.h"

#include "backend/backend.h"
#include "base/stream_store.h"
#include <teff/kernel.h>
#include <teff/view.h>

enum { TILE = 32, TILE_ROWS = 8, STRIP_ROWS = 2048 };

bool transpose_pays(bool on_gpu, size_t bytes) {
  return on_gpu || (CAN_STREAM && exceeds_cache(2 * (double)bytes));
}

/* A GPU transposes a tile in scratch, so that both its reads and its writes coalesce. */
#define DEFINE_GPU_TRANSPOSE(T)                                                                \
  TEFF_TEAM_KERNEL(teff_transpose_##T, (layer, down, across), inout(T, 3, to), in(T, 3, from), \
                   scratch(T, 2, tile)) {                                                      \
    const teff_index x = teff_this_team.lane, top = down * TILE, left = across * TILE;         \
    T held[TILE / TILE_ROWS] = {0};                                                            \
    for (teff_index k = 0, y = teff_this_team.rank; k < TILE / TILE_ROWS; k++, y += TILE_ROWS) \
      if (top + x < to.extent[1] && left + y < to.extent[2])                                   \
        held[k] = teff_at(from, layer, left + y, top + x);                                     \
    for (teff_index k = 0, y = teff_this_team.rank; k < TILE / TILE_ROWS; k++, y += TILE_ROWS) \
      teff_at(tile, y, x) = held[k];                                                           \
    teff_team_barrier();                                                                       \
    for (teff_index k = 0, y = teff_this_team.rank; k < TILE / TILE_ROWS; k++, y += TILE_ROWS) \
      if (top + y < to.extent[1] && left + x < to.extent[2])                                   \
        teff_at(to, layer, top + y, left + x) = teff_at(tile, x, y);                           \
  }

/* A CPU reads a few rows of `from` side by side, and writes one whole cache line to each row of `to`, past
 * the cache. Each row's lines start where its own address says. */
#define DEFINE_CPU_TRANSPOSE(T)                                                                         \
  TEFF_HOST_KERNEL(teff_transpose_lines_##T, (layer, line, strip), inout(T, 3, to), in(T, 3, from)) {   \
    enum { WORDS = CACHE_LINE / sizeof(T) };                                                            \
    const teff_index end = teff_min((strip + 1) * STRIP_ROWS, to.extent[1]);                            \
    for (teff_index row = strip * STRIP_ROWS; row < end; row++) {                                       \
      const teff_index first =                                                                          \
          line * WORDS - (teff_index)((uintptr_t)&teff_at(to, layer, row, 0) % CACHE_LINE / sizeof(T)); \
      if (first >= 0 && first + WORDS <= to.extent[2]) {                                                \
        T words[WORDS];                                                                                 \
        _Pragma("GCC unroll 16") for (int k = 0; k < WORDS; k++) words[k] =                             \
            teff_at(from, layer, first + k, row);                                                       \
        stream_line(&teff_at(to, layer, row, first), words);                                            \
      } else {                                                                                          \
        for (teff_index k = teff_max(first, 0); k < teff_min(first + WORDS, to.extent[2]); k++)         \
          teff_at(to, layer, row, k) = teff_at(from, layer, k, row);                                    \
      }                                                                                                 \
    }                                                                                                   \
    finish_streaming();                                                                                 \
  }

#define DEFINE_TRANSPOSE(T)                                                                                \
  DEFINE_GPU_TRANSPOSE(T)                                                                                  \
  DEFINE_CPU_TRANSPOSE(T)                                                                                  \
  teff_status transpose_##T(teff_view(T, 3) to, teff_view(T, 3) from, bool on_gpu) {                       \
    const teff_index layers = to.extent[0], rows = to.extent[1], columns = to.extent[2];                   \
    from = teff_transpose(from, 1, 2);                                                                     \
    if (!on_gpu)                                                                                           \
      return teff_transpose_lines_##T(teff_range(0, layers, 0,                                             \
                                                 columns * (teff_index)sizeof(T) / CACHE_LINE + 2, 0,      \
                                                 divide_up(rows, STRIP_ROWS)),                             \
                                      to, from);                                                           \
    const teff_range tiles = teff_range(0, layers, 0, divide_up(rows, TILE), 0, divide_up(columns, TILE)); \
    return teff_transpose_##T(teff_with_lanes(teff_with_team_size(tiles, TILE_ROWS), TILE), to, from,      \
                              teff_extents(TILE, TILE + 1));                                               \
  }

DEFINE_TRANSPOSE(uint32_t)
DEFINE_TRANSPOSE(uint64_t)
