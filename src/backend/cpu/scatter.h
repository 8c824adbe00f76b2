/* Scatter targets on CPU threads. A target is cut into blocks. The first thread to touch a block writes it in
 * place, and each later one gets a private block that is merged after the kernel. A reduce_array role is a
 * target of which every thread has a whole copy. */
#ifndef CPU_SCATTER_H
#define CPU_SCATTER_H

#include "backend/backend.h"

typedef struct scatter_plan scatter_plan;

/* The bytes that each worker resets and merges for the reduce_array roles, if there are several workers. */
size_t result_array_bytes(const launch *work);

/* Sets the arrays that those roles point to in `arguments` to the identity, for a single worker. */
void reset_result_arrays(const launch *work, char *arguments);

/* Gives NULL for a single worker, which writes in place. */
teff_status plan_scatter(const launch *work, int workers, scatter_plan **result);

/* TEFF_SCATTER_PLAIN or _PRIVATE if every route will be that, which the vector loops need; or else _AUTO. */
int scatter_strategy(const launch *work, const scatter_plan *plan);

/* Sets the routes in a worker's own copy of the arguments. */
void route_scatter(const launch *work, scatter_plan *plan, int worker, char *arguments);

/* Merges what the workers kept private, and frees the plan. */
void finish_scatter(scatter_plan *plan);

#endif
