/* A treap: a search tree by `begin`, and a heap by a hash of each node's address, which keeps it balanced. */
#include "base/intervals.h"

#include <stddef.h>

static uint64_t priority(const interval *node) {
  const uint64_t bits = (uintptr_t)node * 0x9E3779B97F4A7C15u;
  return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93u;
}

/* Which of `node`'s two subtrees holds `other`. */
static bool side_for(const interval *node, const interval *other) {
  return other->begin != node->begin ? other->begin > node->begin : (uintptr_t)other > (uintptr_t)node;
}

static void update(interval *node) {
  node->farthest = node->end;
  for (int side = 0; side < 2; side++)
    if (node->below[side] && node->below[side]->farthest > node->farthest)
      node->farthest = node->below[side]->farthest;
}

/* Puts a child in its parent's place. */
static void lift(interval **place, bool side) {
  interval *parent = *place, *child = parent->below[side];
  parent->below[side] = child->below[!side];
  child->below[!side] = parent;
  update(parent);
  update(child);
  *place = child;
}

void add_interval(interval **set, interval *added) {
  interval *node = *set;
  if (!node) {
    added->below[0] = added->below[1] = NULL;
    update(*set = added);
    return;
  }
  const bool side = side_for(node, added);
  add_interval(&node->below[side], added);
  if (added->end > node->farthest) node->farthest = added->end;
  if (priority(node->below[side]) > priority(node)) lift(set, side);
}

void remove_interval(interval **set, const interval *removed) {
  if (!*set) return;
  if (*set == removed) {
    if (!removed->below[0] || !removed->below[1]) {
      *set = removed->below[!removed->below[0]];
      return;
    }
    lift(set, priority(removed->below[1]) > priority(removed->below[0]));
  }
  remove_interval(&(*set)->below[side_for(*set, removed)], removed);
  update(*set);
}

interval *find_interval(interval *set, uintptr_t begin, uintptr_t end,
                        bool (*accepts)(const interval *found, const void *context), const void *context) {
  for (; set && set->farthest > begin; set = set->below[1]) {
    interval *found = find_interval(set->below[0], begin, end, accepts, context);
    if (found || set->begin >= end) return found;
    if (set->end > begin && accepts(set, context)) return set;
  }
  return NULL;
}
