/* Ends what hide_macros.h began. */
#pragma pop_macro("TEFF_MACROS_ARE_HIDDEN_")
#if !defined TEFF_MACROS_ARE_HIDDEN_ && __has_include("popped_names.h")
#include "popped_names.h"
#endif
