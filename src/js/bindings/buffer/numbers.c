/* Buffer's methods that read and write one number. They are called directly, so they check their
 * own arguments, and leave only the wording of errors to lib. */
#include "numbers.h"

/* A method's magic number is its width in bytes, and these. */
enum { WIDTH = 15, BIG = 16, SIGNED = 32, FLOATING = 64 };

static JSValue reject(JSContext *ctx, const char *how, JSValueConst value, int format,
                      size_t size) {
  JSValue arguments[] = {value, JS_NewInt32(ctx, format & WIDTH), JS_NewInt64(ctx, (int64_t)size),
                         JS_NewBool(ctx, format & SIGNED)};
  return eddy__js_invoke(ctx, "internal/buffer/errors", how, JS_COUNT(arguments), arguments);
}

/* Returns where the number lies. */
static uint8_t *locate(JSContext *ctx, JSValueConst buffer, JSValueConst offset, int format) {
  js_bytes bytes;
  if (!eddy__js_bytes(ctx, buffer, &bytes))
    return NULL;
  double at = JS_IsUndefined(offset) ? 0 : -1;
  if (JS_IsNumber(offset))
    JS_ToFloat64(ctx, &at, offset);
  if (at >= 0 && at + (format & WIDTH) <= (double)bytes.size && at == (int32_t)at)
    return bytes.data + (int32_t)at;
  reject(ctx, "rejectOffset", offset, format, bytes.size);
  return NULL;
}

typedef union number_bits {
  uint64_t whole;
  double as_double;
} number_bits;

typedef union float_bits {
  uint32_t whole;
  float as_float;
} float_bits;

static JSValue read_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                           int format) {
  const uint8_t *at = locate(ctx, self, argv[0], format);
  if (!at)
    return JS_EXCEPTION;
  int width = format & WIDTH, spare = 64 - 8 * width;
  uint64_t bits = 0;
  for (int i = 0; i < width; i++)
    bits = bits << 8 | at[format & BIG ? i : width - 1 - i];
  if (format & FLOATING)
    return JS_NewFloat64(ctx,
                         width == 8 ? (number_bits){bits}.as_double : (float_bits){bits}.as_float);
  if (width == 8)
    return format & SIGNED ? JS_NewBigInt64(ctx, (int64_t)bits) : JS_NewBigUint64(ctx, bits);
  return JS_NewInt64(ctx, format & SIGNED ? (int64_t)(bits << spare) >> spare : (int64_t)bits);
}

static bool big_integer_bits(JSContext *ctx, JSValueConst value, int format, uint64_t *bits) {
  if (!JS_IsBigInt(ctx, value)) {
    JS_ThrowTypeError(ctx, "Cannot mix BigInt and other types, use explicit conversions");
    return false;
  }
  JS_ToBigInt64(ctx, (int64_t *)bits, value);
  JSValue kept =
      format & SIGNED ? JS_NewBigInt64(ctx, (int64_t)*bits) : JS_NewBigUint64(ctx, *bits);
  bool fits = JS_StrictEq(ctx, kept, value);
  JS_FreeValue(ctx, kept);
  if (!fits)
    reject(ctx, "rejectValue", value, format, 0);
  return fits;
}

static bool bits_of(JSContext *ctx, JSValueConst value, int format, uint64_t *bits) {
  int width = format & WIDTH;
  if (width == 8 && !(format & FLOATING))
    return big_integer_bits(ctx, value, format, bits);
  double number = 0;
  if (JS_ToFloat64(ctx, &number, value) < 0)
    return false;
  if (format & FLOATING) {
    *bits = width == 8 ? (number_bits){.as_double = number}.whole
                       : (float_bits){.as_float = (float)number}.whole;
    return true;
  }
  double span = (double)((uint64_t)1 << 8 * width), least = format & SIGNED ? -span / 2 : 0;
  if (number < least || number > least + span - 1) {
    reject(ctx, "rejectValue", JS_NewFloat64(ctx, number), format, 0);
    return false;
  }
  *bits = __builtin_isnan(number) ? 0 : (int64_t)number;
  return true;
}

static JSValue write_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                            int format) {
  uint64_t bits = 0;
  uint8_t *at = bits_of(ctx, argv[0], format, &bits) ? locate(ctx, self, argv[1], format) : NULL;
  if (!at)
    return JS_EXCEPTION;
  int32_t width = format & WIDTH, offset = 0;
  for (int i = 0; i < width; i++, bits >>= 8)
    at[format & BIG ? width - 1 - i : i] = bits;
  JS_ToInt32(ctx, &offset, argv[1]);
  return JS_NewInt32(ctx, offset + width);
}

#define METHODS(name, format)                                                                      \
  JS_CFUNC_MAGIC_DEF("read" name, 1, read_number, format),                                         \
      JS_CFUNC_MAGIC_DEF("write" name, 2, write_number, format)
#define BOTH_ORDERS(name, format) METHODS(name "LE", format), METHODS(name "BE", (format) | BIG)

int eddy__js_define_number_methods(JSContext *ctx, JSValueConst target) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      METHODS("UInt8", 1),
      METHODS("Int8", 1 | SIGNED),
      BOTH_ORDERS("UInt16", 2),
      BOTH_ORDERS("Int16", 2 | SIGNED),
      BOTH_ORDERS("UInt32", 4),
      BOTH_ORDERS("Int32", 4 | SIGNED),
      BOTH_ORDERS("BigUInt64", 8),
      BOTH_ORDERS("BigInt64", 8 | SIGNED),
      BOTH_ORDERS("Float", 4 | FLOATING),
      BOTH_ORDERS("Double", 8 | FLOATING),
  };
  return JS_SetPropertyFunctionList(ctx, target, FUNCTIONS, JS_COUNT(FUNCTIONS));
}
