/* What the core lends to those of Teff's layers that are libraries of their own. */
#ifndef TEFF_DETAIL_ABI_LAYERS_H
#define TEFF_DETAIL_ABI_LAYERS_H

#include "../../view.h"

TEFF_BEGIN_C_

/* A row of unsigned words of any size, for kernels and teff_write_on_host_ alone. */
typedef teff_view(uint8_t, 1) teff_word_row_;

/* Finds the memory from a view's lowest element to the end of its highest. Gives the size of its words: the
 * widest that the elements allow, up to `widest`, a power of two. The view must not be {0} or stale. */
TEFF_API_ size_t teff_find_words_(const teff_any_view *view, size_t widest, teff_word_row_ *result);

/* Calls `work` with the address of the first word on the host, holding the words as a launch that writes them
 * would. It costs less than a launch. There must be some, and `work` may not use Teff. */
TEFF_API_ teff_status teff_write_on_host_(const teff_word_row_ *words, size_t word_size,
                                          void (*work)(void *data, void *context), void *context,
                                          const char *who);

/* Waits for the queue on which this thread opens views on the device, and does so in the GPU's driver, which
 * alone orders a kernel's writes before the reads of a network card. Later waits are the driver's too. */
TEFF_API_ teff_status teff_wait_in_driver_(void);

/* Whether a view's copies are known to be plain host memory and plain device memory. Pinned and managed
 * memory are not, and a wrapped array may be either. */
TEFF_API_ int teff_has_plain_memory_(teff_any_view view);

/* Reads a setting as the core does, and leaves `*value` alone if it is unset. */
TEFF_API_ teff_status teff_read_switch_(const char *variable, int *value);

/* Refuses `who` while this thread records a graph or runs a kernel. */
TEFF_API_ teff_status teff_check_may_wait_(const char *who);

TEFF_END_C_
#endif
