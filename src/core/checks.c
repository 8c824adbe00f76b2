#include "core/checks.h"

#include "backend/backend.h"
#include <teff/detail/abi/layers.h>

teff_status check_side(teff_side side, const char *who) {
  if (side == TEFF_HOST || side == TEFF_DEVICE) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT, "%s: %d is not a side; pass TEFF_HOST or TEFF_DEVICE", who, (int)side);
}

teff_status check_not_recording(const char *who) {
  if (!is_recording()) return TEFF_OK;
  return fail(TEFF_ERROR_CONFLICT,
              "%s is not allowed while a graph is being recorded; call it before teff_graph_begin, or in a "
              "teff_host_call",
              who);
}

teff_status check_may_launch(const char *who) {
  if (!inside_kernel()) return TEFF_OK;
  return fail(TEFF_ERROR_CONFLICT,
              "%s was called inside a kernel, which may not launch or wait; call it from outside", who);
}

teff_status teff_check_may_wait_(const char *who) {
  TRY(report(check_may_launch(who)));
  if (!is_recording()) return TEFF_OK;
  return teff_raise(TEFF_ERROR_CONFLICT,
                    "%s is not allowed while a graph is being recorded; call it between the runs of graphs",
                    who);
}
