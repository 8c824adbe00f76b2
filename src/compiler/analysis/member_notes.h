/* Reads what the compilation noted of the structs that a kernel takes. */
#ifndef COMPILER_ANALYSIS_MEMBER_NOTES_H
#define COMPILER_ANALYSIS_MEMBER_NOTES_H

#include "compiler/common/sections.h"
#include "compiler/link/program.h"

/* The deed of a refusal for each role whose members differ between the two compilers. */
word_list member_differences(const kernel *source);

/* The path of the member at `offset` in the role's type, if it can hold an address, or NULL. */
const char *member_at(const kernel *source, const char *role, int64_t offset);

#endif
