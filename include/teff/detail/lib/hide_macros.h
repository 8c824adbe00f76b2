/* Each public header stands between this file and restore_macros.h, which hide the program's macros from it.
 * Only the outermost pair has any work to do. The build lists the names: see cmake/Headers.cmake.
 *
 * This does not help where one of Teff's macros is expanded in the program. So the bodies of those macros use
 * only names that start with teff_ or end in an underscore. */
#pragma push_macro("TEFF_MACROS_ARE_HIDDEN_")
#if !defined TEFF_MACROS_ARE_HIDDEN_ && __has_include("pushed_names.h")
#define TEFF_MACROS_ARE_HIDDEN_
#include "pushed_names.h"
#endif
