// The CompiledModel route: our delegate, registered as an accelerator.
#ifndef TP_LITERT_ACCELERATOR_H
#define TP_LITERT_ACCELERATOR_H

#include "litert/abi.h"

// The delegate of the model that this thread compiled last, for as long as that model lives.
LiteDelegate *tp_last_compiled_delegate(void);

#endif
