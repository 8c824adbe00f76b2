#include "backend/gpu/mailbox.h"

#include "backend/gpu/device.h"
#include "backend/gpu/faults.h"
#include "backend/gpu/stream.h"
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { MAILBOXES = 64, WORDS = TEFF_MAX_PARTIAL_ / 4 };

/* One is taken under the core's lock, and returned without it. */
struct mailbox {
  atomic_bool taken;
  uint32_t ticket, kernel;
  uint64_t work; /* the launch's number on its stream, if its result shows that it has finished */
  uint64_t *words;
};

static mailbox boxes[MAILBOXES];

teff_status open_mailboxes(void) {
  void *memory;
  TRY(checked(gpu.vendor->allocate_mapped(sizeof(uint64_t[MAILBOXES][WORDS]), &memory), "starting the GPU"));
  for (ptrdiff_t k = 0; k < MAILBOXES; k++) boxes[k] = (mailbox){.words = (uint64_t *)memory + k * WORDS};
  return TEFF_OK;
}

void close_mailboxes(void) {
  if (boxes[0].words) gpu.vendor->free_mapped(boxes[0].words);
  boxes[0].words = NULL;
}

mailbox *take_mailbox(teff_gpu_head_ *head, uint64_t work) {
  mailbox *box = boxes;
  while (atomic_exchange_explicit(&box->taken, true, memory_order_acquire)) {
    if (++box < boxes + MAILBOXES) continue;
    box = boxes;
    sched_yield();
  }
  /* At first, and each time the tickets come round, no old word may look new. */
  if (box->ticket == 0 || box->ticket == UINT32_MAX) {
    memset(box->words, 0, WORDS * sizeof *box->words);
    box->ticket = 0;
  }
  box->work = work;
  box->kernel = head->id;
  head->mailbox = box->words;
  head->ticket = ++box->ticket;
  return box;
}

void return_mailbox(mailbox *box) { atomic_store_explicit(&box->taken, false, memory_order_release); }

typedef struct {
  const mailbox *box;
  char *total;
  size_t bytes;
} delivery;

static bool read_words(const void *context) {
  const delivery *wanted = context;
  for (size_t word = 0; word < wanted->bytes / 4; word++) {
    const uint64_t bits = __atomic_load_n(&wanted->box->words[word], __ATOMIC_ACQUIRE);
    if (bits >> 32 != wanted->box->ticket) return false;
    memcpy(wanted->total + 4 * word, &(uint32_t){(uint32_t)bits}, 4);
  }
  return true;
}

teff_status await_mailbox(mailbox *box, backend_stream *stream, void *total, size_t bytes) {
  TRY(await_device(stream, read_words, &(delivery){box, total, bytes}));
  if (box->work) note_finished(stream, box->work, box->kernel);
  return TEFF_OK;
}
