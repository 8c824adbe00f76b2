#include "copy/transpose.h"

#include "backend/backend.h"
#include "base/stream_store.h"
#include "base/transpose_block.h"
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

/* The column at which cache line number `line` of a row begins. It is negative if that is before the row. */
TEFF_INLINE_ teff_index line_start(const void *row, teff_index line, size_t size) {
  return line * (teff_index)(CACHE_LINE / size) - (teff_index)((uintptr_t)row % CACHE_LINE / size);
}

/* A CPU reads a few rows of `from` side by side, and writes one whole cache line to each row of `to` with
 * non-temporal stores. It takes four rows of `to` at a time. If they begin at different places in a line, it
 * transposes two lines' worth of columns, and each row takes its own line from those. At the edges it goes
 * row by row. The blocks' sizes are constants, since variable ones make this twice as slow. */
#define DEFINE_CPU_TRANSPOSE(T)                                                                         \
  TEFF_HOST_KERNEL(teff_transpose_lines_##T, (layer, line, strip), inout(T, 3, to), in(T, 3, from)) {   \
    enum { WORDS = CACHE_LINE / sizeof(T), ROWS = TRANSPOSED_SQUARE };                                  \
    const teff_index end = teff_min((strip + 1) * STRIP_ROWS, to.extent[1]), columns = to.extent[2];    \
    const bool alike = to.stride[1] % WORDS == 0;                                                       \
    teff_index row = strip * STRIP_ROWS;                                                                \
    const teff_index left = alike ? line_start(&teff_at(to, layer, row, 0), line, sizeof(T))            \
                                  : (line - 1) * WORDS,                                                 \
                     width = alike ? WORDS : 2 * WORDS;                                                 \
    for (; left >= 0 && left + width <= columns && row + ROWS <= end; row += ROWS) {                    \
      const T *source = &teff_at(from, layer, left, row);                                               \
      if (alike) {                                                                                      \
        T block[ROWS][WORDS];                                                                           \
        transpose_block_##T(block, source, ROWS, WORDS, from.stride[1], false);                         \
        _Pragma("GCC unroll 4") for (int k = 0; k < ROWS; k++)                                          \
            stream_line(&teff_at(to, layer, row + k, left), block[k]);                                  \
      } else {                                                                                          \
        T block[ROWS][2 * WORDS];                                                                       \
        transpose_block_##T(block, source, ROWS, 2L * WORDS, from.stride[1], false);                    \
        for (int k = 0; k < ROWS; k++) {                                                                \
          const teff_index first = line_start(&teff_at(to, layer, row + k, 0), line, sizeof(T));        \
          stream_line(&teff_at(to, layer, row + k, first), &block[k][first - left]);                    \
        }                                                                                               \
      }                                                                                                 \
    }                                                                                                   \
    for (; row < end; row++) {                                                                          \
      const teff_index first = line_start(&teff_at(to, layer, row, 0), line, sizeof(T));                \
      if (first >= 0 && first + WORDS <= columns) {                                                     \
        T words[WORDS];                                                                                 \
        transpose_block_##T(words, &teff_at(from, layer, first, row), 1, WORDS, from.stride[1], false); \
        stream_line(&teff_at(to, layer, row, first), words);                                            \
      } else {                                                                                          \
        for (teff_index k = teff_max(first, 0); k < teff_min(first + WORDS, columns); k++)              \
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
