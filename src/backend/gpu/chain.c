/* Describes a chain of launches to the compiler, which puts their iterations into the loops of the last. */
#include "backend/gpu/chain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

_Static_assert((int)MAX_ROLES <= (int)MOST_LINK_CELLS, "a request has room for every each_ role");

/* One for each distinct element that an iteration of the chain reaches through each_ roles. */
typedef struct {
  const launch_view *holder;
  int first_link;
  uint32_t *last_writer; /* its use */
} cell;

typedef struct {
  code_request request;
  request_link links[MAX_CHAIN];
  const void *bitcode[MAX_CHAIN];
  cell cells[MAX_CHAIN * MAX_ROLES];
} chain;

static bool has_cell(const launch_view *view) {
  return view->role->kind == TEFF_EACH_ && view->role->size <= TEFF_GPU_CHAIN_BYTES_;
}

static cell *find_cell(chain *all, const launch_view *view, const launch *work, int link) {
  cell *found = all->cells, *end = all->cells + all->request.cell_count;
  while (found < end && !same_elements(found->holder, view, &work->range)) found++;
  if (found == end) {
    *found = (cell){.holder = view, .first_link = link};
    all->request.cell_count++;
  }
  return found;
}

/* An element is loaded by the first link that reads it, and stored by the last that writes it. A link may
 * read and write one element through two roles. Only its first role hands on a value that was read, so the
 * written one comes later and wins. */
static void assign_cells(chain *all, const launch *work, int number) {
  request_link *link = &all->links[number];
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!has_cell(view)) continue;
    cell *own = find_cell(all, view, work, number);
    link->cells[link->cell_count].place = (uint32_t)view->place;
    uint32_t *use = &link->cells[link->cell_count++].use;
    *use = (uint32_t)(own - all->cells) << TEFF_CELL_NUMBER_SHIFT_ |
           (own->first_link < number ? TEFF_CELL_TAKEN_ : 0);
    if (view->access != TEFF_READ) {
      if (own->last_writer) *own->last_writer |= TEFF_CELL_UNSTORED_;
      own->last_writer = use;
      *use |= TEFF_CELL_GIVEN_;
    } else if (own->holder == view) {
      *use |= TEFF_CELL_GIVEN_;
    }
  }
}

/* A link's arguments, less the spans at their end whose elements never touch memory. */
static size_t needed_bytes(const launch *work, const request_link *link) {
  size_t bytes = arguments_size(work->kernel);
  const teff_role_ *role = work->kernel->roles;
  while (role->name) role++;
  for (uint32_t k = link->cell_count; k-- > 0 && (--role)->offset == link->cells[k].place;) {
    const uint32_t use = link->cells[k].use;
    if (!(use & TEFF_CELL_TAKEN_) || (role->access != TEFF_READ && !(use & TEFF_CELL_UNSTORED_))) break;
    bytes = role->offset;
  }
  return bytes;
}

/* The last link's block comes first, and the others' arguments follow. A smaller block starts sooner. */
static char *lay_out_block(chain *all, const graph_step *step) {
  code_request *request = &all->request;
  size_t used = request->block_size;
  for (int k = 0; k < step->link_count - 1; k++) {
    const teff_kernel_ *kernel = step->links[k]->kernel;
    const size_t start = round_up(used, kernel->gpu->block_alignment);
    all->links[k].arguments_offset = (uint32_t)start;
    used = start + needed_bytes(step->links[k], &all->links[k]);
    request->block_size = teff_max(request->block_size, (uint32_t)(start + arguments_size(kernel)));
    request->block_alignment = teff_max(request->block_alignment, kernel->gpu->block_alignment);
  }
  char *block = calloc(1, request->block_size);
  /* In order, since a link's arguments may cover the needless end of the one before. */
  for (int k = 0; block && k < step->link_count; k++)
    memcpy(block + all->links[k].arguments_offset, step->links[k]->arguments,
           arguments_size(step->links[k]->kernel));
  return block;
}

static void describe_chain(chain *all, const graph_step *step, unsigned mode) {
  const launch *last = step->links[step->link_count - 1];
  int layout = last->layout;
  char name[REQUEST_NAME_SIZE] = "";
  for (int k = 0; k < step->link_count; k++) {
    const teff_kernel_ *kernel = step->links[k]->kernel;
    if (step->links[k]->layout != layout) layout = TEFF_STRIDED_;
    snprintf(name + strlen(name), sizeof name - strlen(name), "%s%s", k ? "+" : "", kernel->name);
    all->links[k] = link_for(kernel);
    all->bitcode[k] = kernel->gpu->bitcode;
  }
  all->request = request_for(last->kernel, layout, mode);
  all->request.link_count = (uint32_t)step->link_count;
  memcpy(all->request.name, name, sizeof name);
  for (int k = 0; k < step->link_count; k++) assign_cells(all, step->links[k], k);
}

teff_status prepare_chain(const graph_step *step, bool alone, workspace *room, backend_stream *stream,
                          char **block, gpu_call *call) {
  launch last = *step->links[step->link_count - 1];
  outline_call(&last, alone, call);
  for (int k = 0; k < step->link_count - 1; k++) add_footprints(step->links[k], call);
  /* A reduction is tiled as it would be by itself, and so keeps its bits. Other chains gain nothing from
   * that. */
  if (last.kernel->join) call->mode |= tiling_mode(&last);

  chain *all = malloc(sizeof *all);
  if (!all) return out_of_memory();
  describe_chain(all, step, call->mode);
  last.block = lay_out_block(all, step);
  loaded_function *loaded = NULL;
  const teff_status status =
      last.block ? load_chain(&(code_order){all->request, all->links, NULL, all->bitcode, NULL},
                              (launch_hints){.lanes = 1}, true, &loaded, &(bool){false})
                 : out_of_memory();
  free(all);
  if (!loaded) {
    free(last.block);
    return status;
  }
  *block = last.block;
  return prepare_call(&last, loaded, room, stream, call);
}
