/* The rules for which consecutive launches may fuse. Fused launches form a chain, and each is a link of it. A
 * chain runs as one loop, which does all the links' work for one element before it goes on to the next. */
#ifndef PLAN_FUSION_H
#define PLAN_FUSION_H

#include "backend/launch.h"
#include <teff/runtime.h>

/* The chain that the next launch could join. Set `count` to zero where other work comes between launches. */
typedef struct {
  const launch *links[MAX_CHAIN];
  int count;
  teff_side side;
} launch_chain;

/* Appends `next`, which runs on `side`, and gives NULL if it may fuse. Otherwise `next` starts the chain
 * anew, and the result says why, in words that follow "it". `objection` is a reason of the caller's own to
 * keep the two apart, or NULL. */
const char *add_to_chain(launch_chain *chain, const launch *next, teff_side side, const char *objection);

#endif
