/* What the profile says about each kind of break between launches. */
#include "tools/listener.h"

const break_text break_texts[BREAK_KINDS] = {
    [BREAK_RESULT] = {"before", "it reduces or scans, which needs all of its input first",
                      "do that less often than every step"},
    [BREAK_NO_FOOTPRINTS] =
        {"before", "its footprints are unknown",
         "keep teams, scatters, atomics, printing and TEFF_DEVICE_PASS out of it, and build it with teffcc"},
    [BREAK_SCHEDULE] =
        {"before", "this launch or its queue cannot wait",
         "leave the range's threads and tiles to Teff, and hand no stream or thread pool in or out"},
    [BREAK_REACHABLE] = {"before", "the program can reach one of its views directly",
                         "use views from teff_new that are closed, and in no graph"},
    [BREAK_QUEUE] =
        {"at", "other work came between: a graph, another queue, side or thread, or another rounding mode",
         "launch a step's kernels in a row, on one queue"},
    [BREAK_OBSERVED] = {"after", "the program waited, or used one of the views",
                        "wait and look at results less often than every step"},
    [BREAK_REGION] = {"after", "a profiled region began or ended", "put the region around the loop of steps"},
    [BREAK_HOST_WORK] = {"after", "no launch followed in time",
                         "move the host's work out of the loop of steps"},
    [BREAK_FULL] = {"after", "the window was full", "none is needed"},
    [BREAK_FAR] = {"before", "it depends on distant elements of an array that these launches write",
                   "use constant offsets from its indices where it can, such as halo cells in place of "
                   "periodic indices"},
    [BREAK_SHAPE] = {"before", "it writes arrays of another rank or layout than the launches before it",
                     "give the arrays of a step one rank and layout"},
    [BREAK_NO_ROOM] = {"before", "longer tiles would not fit the cache or the GPU's memory",
                       "none is needed"},
    [BREAK_NO_GAIN] = {"before", "running them together is not faster", "none is needed"},
    [BREAK_COLD] = {"before", "these launches had not yet repeated for long enough to be planned",
                    "run more steps, with the same ranges"},
    [BREAK_NO_CODE] = {"before", "the compiler made no code for their tiles",
                       "see what teff-info says about the compiler"},
    [BREAK_LIBRARY] = {"before",
                       "it is part of a call of Teff's that cannot wait, such as a halo exchange or a sort",
                       "make that call less often, as a deeper halo allows"}};
