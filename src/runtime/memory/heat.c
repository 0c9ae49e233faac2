#include "runtime/memory/heat.h"

_Atomic uint8_t process_heat[HEAT_SLOTS];
