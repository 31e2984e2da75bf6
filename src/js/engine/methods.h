/* For the mends that replace methods of built-in objects. */
#ifndef EDDY_JS_METHODS_H
#define EDDY_JS_METHODS_H

#include "engine/mend.h"

/* Returns the object that `path` leads to from the global object, such as "Array.prototype". Only
 * for a JS_MEND, as it trusts what it finds on the way. */
JSValue eddy__js_built_in(JSContext *ctx, const char *path);

/* Puts a function in place of the method `name` of that object. */
bool eddy__js_replace_method(JSContext *ctx, const char *path, const char *name,
                             JSCFunction *function, int length);

/* The same for a global class that has no static members. The prototype stays. */
bool eddy__js_replace_constructor(JSContext *ctx, const char *name, JSCFunction *function,
                                  int length);

/* The path of the prototype that all typed arrays share. */
#define JS_TYPED_ARRAY_PROTOTYPE "Uint8Array.prototype.__proto__"

/* Returns a new typed array of the same type and elements. Throws for anything else. */
JSValue eddy__js_copy_typed_array(JSContext *ctx, JSValueConst array);

#endif
