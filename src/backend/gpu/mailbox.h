/* Where a reduction's result reaches the host with no wait for the stream. */
#ifndef BACKEND_GPU_MAILBOX_H
#define BACKEND_GPU_MAILBOX_H

#include "backend/gpu/vendor.h"

typedef struct mailbox mailbox;
teff_status open_mailboxes(void);
void close_mailboxes(void);
mailbox *take_mailbox(teff_gpu_head_ *head, uint64_t work);
void return_mailbox(mailbox *box);
teff_status await_mailbox(mailbox *box, backend_stream *stream, void *total, size_t bytes);

#endif
