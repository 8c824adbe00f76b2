/* Finds the device's address for one of the host's. Any other address, such as a local variable's, stays. */
#include <teff/detail/abi/reach.h>
#include <teff/detail/gpu/primitives.h>

char *teff_device_translate(const teff_translation_ *table, char *pointer);

/* A pointer to the end of a block counts as that block's, unless another starts there. */
__attribute__((noinline, const)) static uint64_t search(const teff_block_entry_ *sorted, uint32_t count,
                                                        uint64_t address) {
  uint32_t low = 0;
  while (low < count) {
    const uint32_t middle = (low + count) / 2;
    if (sorted[middle].begin <= address)
      low = middle + 1;
    else
      count = middle;
  }
  return low && address - sorted[low - 1].begin <= sorted[low - 1].size ? sorted[low - 1].shift : 0;
}

__attribute__((always_inline)) inline char *teff_device_translate(const teff_translation_ *table,
                                                                  char *pointer) {
  const uint64_t address = (uint64_t)pointer;
  const teff_block_entry_ *hashed = teff_gpu_read_only_(table->hashed),
                          *guess = &hashed[TEFF_HASH_POINTER_(address, table->hash_shift)];
  return (char *)(address + (address - guess->begin < guess->size
                                 ? guess->shift
                                 : search(table->sorted, table->count, address)));
}
