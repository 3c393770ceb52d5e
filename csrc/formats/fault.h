// Passing a tp_Fault up.
#ifndef TP_FORMATS_FAULT_H
#define TP_FORMATS_FAULT_H

#include "wire/wire.h"

#define TP_TRY(step)                   \
  do {                                 \
    tp_Fault step_fault = (step);      \
    if (step_fault) return step_fault; \
  } while (0)

#endif
