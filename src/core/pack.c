#include "core/pack.h"

#include "base/pages.h"
#include "tools/hooks.h"
#include <string.h>
#include <teff/span.h>

/* A piece keeps its address's place within this many bytes, and so its alignment. */
enum { KEPT_ALIGNMENT = 16, SLOTS_FOR_POINTER = 4 };

static size_t translation_bytes(const reach_plan *plan) {
  return sizeof(teff_translation_) + plan->fixed_count * sizeof(teff_fixed_pointer_);
}

static bool is_in_pack(const reached_block *one) { return one->is_packed && is_accessed(one); }

static teff_status list_pieces(pack *made, const reach_plan *plan) {
  for (size_t k = 0; k < plan->blocks.count; k++) {
    const reached_block *one = plan->blocks.items[k];
    made->entry_count += is_accessed(one) && !one->is_packed;
    if (!is_in_pack(one)) continue;
    pack_piece *last = made->pieces.count ? &made->pieces.items[made->pieces.count - 1] : NULL;
    const bool is_written = one->flags & TEFF_WRITES_;
    if (last && one->memory.begin < last->end) {
      last->end = teff_max(last->end, one->memory.end);
      last->is_written |= is_written;
      made->has_overlap |= last->is_written;
    } else if (!list_push(&made->pieces, (pack_piece){one->memory.begin, one->memory.end, 0, is_written})) {
      return out_of_memory();
    }
  }
  made->entry_count += made->pieces.count;
  return TEFF_OK;
}

static void place_pieces(pack *made, bool is_written) {
  for (pack_piece *piece = made->pieces.items; piece < made->pieces.items + made->pieces.count; piece++) {
    if (piece->is_written != is_written) continue;
    piece->offset = made->bytes + (piece->begin - made->bytes) % KEPT_ALIGNMENT;
    made->bytes = piece->offset + piece->end - piece->begin;
  }
}

teff_status lay_out_pack(pack *made, const reach_plan *plan, const char *who) {
  *made = (pack){0};
  TRY(list_pieces(made, plan));
  size_t searched = 0;
  for (size_t k = 0; k < plan->slots.count; k++) searched += plan->slots.items[k].is_searched;
  for (made->hashed_count = 2; made->hashed_count < SLOTS_FOR_POINTER * searched;) made->hashed_count *= 2;
  made->bytes =
      translation_bytes(plan) + (made->entry_count + made->hashed_count) * sizeof(teff_block_entry_);
  place_pieces(made, false);
  made->written_begin = made->bytes;
  place_pieces(made, true);
  if (!(made->image = take_block(MEMORY_HOST, made->bytes, NULL)) ||
      !(made->result = take_block(MEMORY_HOST, made->bytes - made->written_begin, NULL)) ||
      !(made->device = take_block(MEMORY_DEVICE, made->bytes, NULL)))
    return fail(TEFF_ERROR_MEMORY, "there is no room for the %zu bytes of small blocks that %s reaches",
                made->bytes, who);
  if (observing) observe_block(made->device, PACK_LABEL, made->bytes);
  TRY(order_after(NULL, &made->image->past, TEFF_WRITE, false));
  memset(made->image->data, 0, made->bytes);
  return TEFF_OK;
}

void free_pack(pack *one) {
  give_block(one->image);
  give_block(one->result);
  give_block(one->device);
  free(one->pieces.items);
  *one = (pack){0};
}

static teff_block_entry_ entry_of(const reached_block *one) {
  return (teff_block_entry_){one->memory.begin, one->memory.end - one->memory.begin, one->shift};
}

/* Says whether any has moved, as a wrap's copy on the device may. */
static bool place_blocks(const pack *one, reach_plan *plan) {
  const pack_piece *piece = one->pieces.items;
  bool has_moved = false;
  for (size_t k = 0; k < plan->blocks.count; k++) {
    reached_block *next = plan->blocks.items[k];
    if (!is_accessed(next)) continue;
    while (next->is_packed && piece->end < next->memory.end) piece++;
    while (next->is_packed && piece + 1 < one->pieces.items + one->pieces.count &&
           piece[1].begin <= next->memory.begin)
      piece++;
    const uint64_t shift = next->is_packed ? (uintptr_t)one->device->data + piece->offset - piece->begin
                                           : (uintptr_t)next->record->copies[TEFF_DEVICE]->data -
                                                 (uintptr_t)next->record->copies[TEFF_HOST]->data;
    has_moved |= shift != next->shift;
    next->shift = shift;
  }
  return has_moved;
}

static void write_table(const pack *one, const reach_plan *plan) {
  teff_translation_ *head = (teff_translation_ *)one->image->data;
  teff_fixed_pointer_ *fixed = (teff_fixed_pointer_ *)(head + 1);
  teff_block_entry_ *sorted = (teff_block_entry_ *)(fixed + plan->fixed_count),
                    *hashed = sorted + one->entry_count;
  const teff_block_entry_ *on_device =
      (const teff_block_entry_ *)(one->device->data + translation_bytes(plan));
  *head =
      (teff_translation_){(const teff_translation_ *)one->device->data, on_device,
                          on_device + one->entry_count, 0, (uint32_t)__builtin_clzll(one->hashed_count - 1)};
  for (const fixed_pointer *pointer = plan->fixed; pointer < plan->fixed + plan->fixed_count; pointer++)
    *fixed++ =
        (teff_fixed_pointer_){pointer->value, pointer->value + (pointer->goal ? pointer->goal->shift : 0)};
  for (size_t k = 0; k < plan->blocks.count; k++) {
    const reached_block *next = plan->blocks.items[k];
    teff_block_entry_ *last = head->count ? &sorted[head->count - 1] : NULL;
    if (!is_accessed(next)) continue;
    if (last && next->memory.begin < last->begin + last->size)
      last->size = teff_max(last->size, next->memory.end - last->begin);
    else
      sorted[head->count++] = entry_of(next);
  }
  for (const pointer_slot *slot = plan->slots.items; slot < plan->slots.items + plan->slots.count; slot++)
    if (slot->is_searched && slot->goal && is_accessed(slot->goal))
      hashed[TEFF_HASH_POINTER_(slot->value, head->hash_shift)] = entry_of(slot->goal);
}

teff_status send_pack(pack *one, reach_plan *plan, teff_queue *queue, teff_translation_ *translation) {
  TRY(order_after(NULL, &one->image->past, TEFF_WRITE, false));
  const bool is_new = place_blocks(one, plan) || !one->is_sent;
  if (is_new) write_table(one, plan);
  memcpy(translation, one->image->data, translation_bytes(plan));
  size_t begin = is_new ? 0 : one->bytes, end = is_new ? one->bytes : 0;
  for (const pack_piece *piece = one->pieces.items; piece < one->pieces.items + one->pieces.count; piece++) {
    if (!update_copy(one->image->data + piece->offset, (const char *)piece->begin, piece->end - piece->begin))
      continue;
    begin = teff_min(begin, piece->offset);
    end = teff_max(end, piece->offset + piece->end - piece->begin);
  }
  one->is_sent = false;
  if (begin < end)
    TRY(move_between(
        one->image, one->device, queue,
        &(transfer){TEFF_DEVICE, one->device->data + begin, one->image->data + begin, end - begin, 1, 0}));
  one->is_sent = true;
  return order_after(queue, &one->device->past, TEFF_WRITE, false);
}

teff_status receive_pack(pack *one, teff_queue *queue) {
  const size_t begin = one->written_begin;
  add_to_history(&one->device->past, queue, begin < one->bytes ? TEFF_WRITE : TEFF_READ);
  if (begin == one->bytes) return TEFF_OK;
  TRY(move_between(
      one->result, one->device, NULL,
      &(transfer){TEFF_HOST, one->result->data, one->device->data + begin, one->bytes - begin, 1, 0}));
  for (const pack_piece *piece = one->pieces.items; piece < one->pieces.items + one->pieces.count; piece++)
    if (piece->is_written)
      merge_changes((char *)piece->begin, one->image->data + piece->offset,
                    one->result->data + (piece->offset - begin), piece->end - piece->begin);
  return TEFF_OK;
}
