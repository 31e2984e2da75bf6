#ifndef EDDY_JS_BUFFER_NUMBERS_H
#define EDDY_JS_BUFFER_NUMBERS_H

#include "binding.h"

/* Defines readUInt32LE(), writeDoubleBE() and the other methods of a fixed width on `target`. */
int eddy__js_define_number_methods(JSContext *ctx, JSValueConst target);

#endif
