#include "parts.h"

const machine_state archive_state = {0, &program_state};
