/* The contract between the hooks and a profiler. Every call is made with the core's lock held. */
#ifndef TOOLS_LISTENER_H
#define TOOLS_LISTENER_H

#include "core/runtime.h"

typedef enum { EVENT_FOR, EVENT_REDUCE, EVENT_SCAN, EVENT_TRANSFER, EVENT_REGION } event_kind;

/* One copy of an allocation. */
typedef struct observed_block {
  memory_kind kind;
  const char *data;
  size_t bytes;
  bool foreign;
  int last_direction; /* the side that its last transfer went to, or -1 */
  uint64_t tool_mark; /* for the Kokkos tool's listener */
  char label[];
} observed_block;

/* Something that takes time. One thread's events nest. */
typedef struct {
  event_kind kind;
  const char *name;
  const char *backend;  /* that runs a kernel */
  teff_side side;       /* where a kernel runs, or where a transfer goes */
  double bytes;         /* that a kernel's roles declare, or that a transfer moves */
  int64_t began, ended; /* in nanoseconds */

  const transfer *move;
  const char *to_label, *from_label;
  bool turns_back; /* the device copy's last transfer went the other way */

  uint64_t tool_mark;
} event;

/* Any call but `open` may be NULL. */
typedef struct {
  /* Reads its settings, and says whether they ask for it. If a later one fails to open, this one is opened
   * again at the next try. */
  teff_status (*open)(bool *wanted);
  /* When Teff starts and shuts down. Either may come twice in a row. */
  void (*start)(void);
  void (*stop)(void);
  /* At exit, after `stop`. */
  void (*close)(void);

  /* Whether work on a GPU must have finished when its event ends. */
  bool (*needs_waits)(void);
  /* These may drop the lock, except for a transfer. */
  void (*begin)(event *one);
  void (*end)(const event *one);
  /* `total` is what all views now hold on the block's side. Wrapped arrays are left out. */
  void (*memory)(observed_block *memory, bool taken, size_t total);
  /* Launches did not run together, next to one of this kernel. */
  void (*chain_break)(const char *kernel, break_reason reason);
  void (*fetch)(const char *function, size_t bytes);

  bool needs_each_launch; /* as an event of its own, during its call */
} listener;

typedef struct {
  const char *place; /* of the break, from the kernel that is named */
  const char *reason, *cure;
} break_text;

extern const break_text break_texts[BREAK_KINDS];

extern const listener summary_listener, trace_listener, nvtx_listener, kokkos_listener;

/* These pass events to the listeners that are on. */
void begin_event(event *one);
void end_event(event *one);
void tell_memory(observed_block *memory, bool taken);
bool listeners_need_waits(void);

/* Whether the settings were read and ask for no profiler. Needs no lock. */
bool tools_are_off(void);

/* Ends the calling thread's open regions, for an exit. */
void end_open_regions(void);

int64_t nanoseconds(void);

/* This process's rank among all that a launcher started, or -1. */
int world_rank(void);

static inline bool always(void) { return true; }

#endif
