/* Reads what the compilation noted of the structs that a kernel takes. */
#ifndef TEFFCC_MEMBER_NOTES_H
#define TEFFCC_MEMBER_NOTES_H

#include "common/sections.h"
#include "program.h"

/* The deed of a refusal for each role whose members differ between the two compilers. */
word_list member_differences(const kernel *source);

/* The path of the member at `offset` in the role's type, if it can hold an address, or NULL. */
const char *member_at(const kernel *source, const char *role, int64_t offset);

#endif
