/* The functions of a module as a Lua value. */
#ifndef BL_BIND_SYMBOLS_BINDING_H
#define BL_BIND_SYMBOLS_BINDING_H

#include "symbols/symbols.h"

#define BL_SYMBOLS_TYPE "benchlab.symbols"

#endif
