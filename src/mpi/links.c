/* A neighbour on another node, or one with a GPU, gets MPI messages. With any other neighbour, a rank shares
 * two slots of memory, which they swap in each exchange. A rank packs into the slot that it last unpacked,
 * and then writes the number of the exchange at the slot's head. So nothing needs to be acknowledged, and a
 * cache line moves once. There are two sets of buffers, for even and odd exchanges, which map the slots in
 * opposite ways. */
#include "links.h"
#include "shared_pages.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#define WHO "teff_halo_new"

/* Between the ranks of a node, MPIs send a message of up to about a page at once, and a longer one only after
 * a handshake, which costs more than a second short message. */
enum { EAGER_BYTES = 4000, MOST_PARCELS = 2 };

/* About a microsecond of waiting. */
enum { POLLS_BETWEEN_PROBES = 2000 };

static teff_status make_buffer(halo_links *links, int parity, int way, teff_index bytes, bool has_view) {
  mpi_buffer *buffer = &links->buffers[parity][way];
  const teff_element word = teff_element_of(uint64_t);
  const teff_tuple extents = teff_extents(bytes / (teff_index)word.size);
  if (links->pages) {
    buffer->data = links->pages + (2 * parity + way) * bytes;
    if (has_view) buffer->view = teff_any_wrap(TEFF_HOST, word, "halo buffer", buffer->data, extents, NULL);
    return !has_view || buffer->view.handle_.allocation ? TEFF_OK : TEFF_ERROR_MEMORY;
  }
  buffer_place place;
  TRY(teff_mpi_choose_place_(false, &place));
  return teff_mpi_new_buffer_(buffer, place, word, "halo buffer", extents);
}

teff_status teff_halo_make_links_(halo_links *links, const halo_layout *layout, MPI_Comm comm,
                                  bool has_views) {
  const size_t most_parcels = MOST_PARCELS * (size_t)layout->neighbour_count + 1;
  links->comm = comm;
  links->shared_slots = calloc(most_parcels, sizeof *links->shared_slots);
  links->parcels = calloc(most_parcels, sizeof *links->parcels);
  links->requests = (MPI_Request *)calloc(4 * most_parcels, sizeof(MPI_Request));
  if (!links->shared_slots || !links->parcels || !links->requests) return teff_mpi_out_of_memory_(WHO);
  for (size_t k = 0; k < 4 * most_parcels; k++) links->requests[k] = MPI_REQUEST_NULL;
  if (!teff_has_device_memory()) {
    /* Pages that are never touched cost nothing. The last byte is for a block with no neighbours. */
    links->page_bytes = 4 * (size_t)layout->buffer_bytes + 1;
    void *pages = mmap(NULL, links->page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return teff_mpi_out_of_memory_(WHO);
    links->pages = pages;
  }
  for (int parity = 0; parity < (links->pages ? 2 : 1); parity++)
    for (int way = 0; way < 2; way++) TRY(make_buffer(links, parity, way, layout->buffer_bytes, has_views));
  int shares = 1;
  TRY(teff_read_switch_("TEFF_MPI_SHARED_MEMORY", &shares));
  links->may_share = shares && links->pages;
  return TEFF_OK;
}

static void add_parcels(halo_links *links, const neighbour *to) {
  const teff_index most = to->bytes <= (teff_index)MOST_PARCELS * EAGER_BYTES ? EAGER_BYTES : to->bytes;
  for (teff_index done = 0; done < to->bytes; done += most)
    links->parcels[links->parcel_count++] =
        (parcel){to->rank, (int)(done / most), (int)teff_min(to->bytes - done, most),
                 to->slot + SLOT_HEAD_BYTES + done};
}

teff_status teff_halo_connect_(halo_links *links, const halo_layout *layout) {
  bool has_memory = true;
  for (const neighbour *one = layout->neighbours; one < layout->neighbours + layout->neighbour_count; one++) {
    page_places places = {.bytes = (size_t)one->slot_bytes};
    for (int parity = 0; parity < 2 && links->may_share; parity++) {
      places.sent[parity] = (char *)links->buffers[parity][OUTGOING].data + one->slot;
      places.received[parity] = (char *)links->buffers[parity][INCOMING].data + one->slot;
    }
    bool shared;
    const teff_status status =
        teff_mpi_share_pages_(links->comm, one->rank, links->may_share ? &places : NULL, &shared, WHO);
    /* A lack of memory is reported only after the loop, since the other neighbours are waiting to be asked.
     */
    has_memory &= status != TEFF_ERROR_MEMORY;
    if (status != TEFF_ERROR_MEMORY) TRY(status);
    if (shared)
      links->shared_slots[links->shared_count++] = one->slot;
    else
      add_parcels(links, one);
  }
  return has_memory ? TEFF_OK : teff_mpi_out_of_memory_(WHO);
}

static MPI_Request *requests_of(const halo_links *links, int way) {
  return links->requests + (ptrdiff_t)(2 * links->parity + way) * links->parcel_count;
}

static void free_requests(MPI_Request *requests, int count) {
  for (int k = 0; k < count; k++)
    if (requests[k] != MPI_REQUEST_NULL) MPI_Request_free(&requests[k]);
}

/* Only a receive can be called back, so the sends get a second to end. Gives whether MPI has let go of the
 * buffers. */
static bool withdraw_requests(halo_links *links) {
  int done = 0;
  MPI_Request *receives = requests_of(links, INCOMING);
  for (int k = 0; k < links->parcel_count; k++)
    if (MPI_Test(&receives[k], &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) MPI_Cancel(&receives[k]);
  int result = MPI_Waitall(links->parcel_count, receives, MPI_STATUSES_IGNORE);
  const double deadline = MPI_Wtime() + 1;
  for (done = 0; !done && result == MPI_SUCCESS && MPI_Wtime() < deadline;)
    result = MPI_Testall(links->parcel_count, requests_of(links, OUTGOING), &done, MPI_STATUSES_IGNORE);
  return done && result == MPI_SUCCESS;
}

void teff_halo_free_links_(halo_links *links) {
  const bool idle = !links->failed || withdraw_requests(links);
  free_requests(links->requests, 4 * links->parcel_count);
  if (idle) {
    for (int k = 0; k < 4; k++) teff_mpi_free_buffer_(&links->buffers[k / 2][k % 2]);
    if (links->pages) munmap(links->pages, links->page_bytes);
  }
  free(links->shared_slots);
  free(links->parcels);
  free((void *)links->requests);
}

static teff_status checked(halo_links *links, int result, const char *who) {
  links->failed |= result != MPI_SUCCESS;
  return teff_mpi_checked_(result, who);
}

static _Atomic uint64_t *stamp_of(const halo_links *links, int way, int number) {
  _Atomic uint64_t *words = links->buffers[links->parity][way].data;
  return words + (size_t)links->shared_slots[number] / sizeof *words;
}

static teff_status open_buffers(mpi_buffer *pair) {
  teff_status status = teff_mpi_open_buffer_(&pair[OUTGOING], TEFF_READ);
  if (status == TEFF_OK) status = teff_mpi_open_buffer_(&pair[INCOMING], TEFF_OVERWRITE);
  for (int way = 0; way < 2 && status != TEFF_OK; way++) teff_mpi_close_buffer_(&pair[way]);
  return status;
}

static teff_status start_parcels(halo_links *links, int way, const char *who) {
  char *data = links->buffers[links->parity][way].data;
  MPI_Request *requests = requests_of(links, way);
  for (int k = 0; k < links->parcel_count && links->bound[links->parity][way] != data; k++) {
    const parcel one = links->parcels[k];
    free_requests(&requests[k], 1);
    const int result = way == OUTGOING ? MPI_Send_init(data + one.offset, one.bytes, MPI_BYTE, one.rank,
                                                       one.tag, links->comm, &requests[k])
                                       : MPI_Recv_init(data + one.offset, one.bytes, MPI_BYTE, one.rank,
                                                       one.tag, links->comm, &requests[k]);
    TRY(checked(links, result, who));
  }
  links->bound[links->parity][way] = data;
  return checked(links, MPI_Startall(links->parcel_count, requests), who);
}

teff_status teff_halo_send_(halo_links *links, const char *who) {
  if (!links->pages && links->parcel_count) TRY(open_buffers(links->buffers[0]));
  links->parity = next_parity(links);
  links->exchanges++;
  /* The release makes the packed data visible to the neighbour that sees the number. */
  for (int k = 0; k < links->shared_count; k++)
    atomic_store_explicit(stamp_of(links, OUTGOING, k), links->exchanges, memory_order_release);
  if (links->parcel_count == 0) return TEFF_OK;
  /* The receives are posted while the first messages are already on their way. */
  TRY(start_parcels(links, OUTGOING, who));
  return start_parcels(links, INCOMING, who);
}

/* A wait in MPI would move the program's other messages along, and the neighbour may be waiting for one of
 * them, so this one probes. That also lets MPI give up the processor when ranks outnumber the cores. */
static teff_status await_stamp(halo_links *links, const _Atomic uint64_t *stamp, const char *who) {
  enum { UNUSED_TAG = MOST_PARCELS };
  for (unsigned polls = 1; atomic_load_explicit(stamp, memory_order_acquire) != links->exchanges; polls++)
    if (polls % POLLS_BETWEEN_PROBES == 0)
      TRY(checked(links, MPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, links->comm, &(int){0}, MPI_STATUS_IGNORE),
                  who));
  return TEFF_OK;
}

static teff_status await_parcels(halo_links *links, int way, const char *who) {
  if (links->parcel_count == 0) return TEFF_OK;
  TRY(checked(links, MPI_Waitall(links->parcel_count, requests_of(links, way), MPI_STATUSES_IGNORE), who));
  teff_mpi_close_buffer_(&links->buffers[0][way]);
  return TEFF_OK;
}

teff_status teff_halo_await_incoming_(halo_links *links, const char *who) {
  TRY(await_parcels(links, INCOMING, who));
  for (int k = 0; k < links->shared_count; k++) TRY(await_stamp(links, stamp_of(links, INCOMING, k), who));
  return TEFF_OK;
}

teff_status teff_halo_await_outgoing_(halo_links *links, const char *who) {
  return await_parcels(links, OUTGOING, who);
}
