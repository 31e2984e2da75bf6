/* The engine's words for bad JSON are not V8's, which say where it went wrong, and packages read
 * that from them. So a text that the engine has refused is scanned once more. The scan builds no
 * values and does not recurse, so it takes less time than parsing, at any depth. */
#include "engine/layouts.h"
#include "engine/mend.h"

#include <stdio.h>
#include <string.h>

/* How much text is quoted on each side of a stray character. */
#define CONTEXT 10
#define END (-1)

JS_BORROW(JSValue, js_sub_string, JSContext *ctx, void *flat, int start, int end);
JS_BORROW(JSValue, JS_ConcatString, JSContext *ctx, JSValue left, JSValue right);

typedef struct scanner {
  js_flat_string *text;
  int at;
} scanner;

/* The functions that scan return NULL, or what is wrong at the position where they stopped. This
 * problem is worded by the character there. */
static const char UNEXPECTED[] = "";

static int peek(const scanner *scan) {
  const js_flat_string *text = scan->text;
  if (scan->at >= text->length)
    return END;
  return text->is_wide ? ((const uint16_t *)text->characters)[scan->at]
                       : text->characters[scan->at];
}

static bool take(scanner *scan, int character) {
  bool found = peek(scan) == character;
  scan->at += found;
  return found;
}

static bool take_any(scanner *scan, const char *choices) {
  int next = peek(scan);
  return next > 0 && next < 0x80 && strchr(choices, next) && take(scan, next);
}

static bool take_after_space(scanner *scan, int character) {
  for (int next; (next = peek(scan)) == ' ' || next == '\n' || next == '\t' || next == '\r';)
    scan->at++;
  return take(scan, character);
}

static bool is_digit(int character) { return character >= '0' && character <= '9'; }

static bool take_digits(scanner *scan) {
  int start = scan->at;
  while (is_digit(peek(scan)))
    scan->at++;
  return scan->at > start;
}

static const char *scan_escape(scanner *scan) {
  if (take_any(scan, "\"\\/bfnrt"))
    return NULL;
  if (!take(scan, 'u'))
    return peek(scan) == END || peek(scan) > 0xff ? UNEXPECTED : "Bad escaped character in";
  for (int i = 0; i < 4; i++) {
    if (!take_any(scan, "0123456789abcdefABCDEF"))
      return "Bad Unicode escape in";
  }
  return NULL;
}

static const char *scan_rest_of_string(scanner *scan) {
  const char *problem = NULL;
  while (!problem && !take(scan, '"')) {
    int next = peek(scan);
    if (next < ' ')
      return next == END ? "Unterminated string in" : "Bad control character in string literal in";
    scan->at++;
    if (next == '\\')
      problem = scan_escape(scan);
  }
  return problem;
}

static const char *scan_number(scanner *scan) {
  take(scan, '-');
  if (take(scan, '0')) {
    if (is_digit(peek(scan)))
      return UNEXPECTED;
  } else if (!take_digits(scan)) {
    return "No number after minus sign in";
  }
  if (take(scan, '.') && !take_digits(scan))
    return "Unterminated fractional number in";
  if (!take(scan, 'e') && !take(scan, 'E'))
    return NULL;
  take_any(scan, "+-");
  return take_digits(scan) ? NULL : "Exponent part is missing a number in";
}

static const char *scan_primitive(scanner *scan) {
  if (take(scan, '"'))
    return scan_rest_of_string(scan);
  int next = peek(scan);
  if (next == '-' || is_digit(next))
    return scan_number(scan);
  for (const char *word = next == 't' ? "true" : next == 'f' ? "false" : "null"; *word; word++) {
    if (!take(scan, *word))
      return UNEXPECTED;
  }
  return NULL;
}

static const char *scan_key(scanner *scan, bool first) {
  if (!take_after_space(scan, '"'))
    return first ? "Expected property name or '}' in" : "Expected double-quoted property name in";
  const char *problem = scan_rest_of_string(scan);
  if (problem || take_after_space(scan, ':'))
    return problem;
  return first ? "Expected ':' after property name in" : UNEXPECTED;
}

/* `closers` has room for the bracket that closes each open array and object. */
static const char *scan_text(scanner *scan, char *closers) {
  for (int depth = 0;;) {
    const char *problem = NULL;
    int closer = take_after_space(scan, '[') ? ']' : take(scan, '{') ? '}' : 0;
    bool first = closer && !take_after_space(scan, closer);
    if (first) {
      closers[depth++] = (char)closer;
    } else {
      if (!closer && (problem = scan_primitive(scan)))
        return problem;
      while (depth > 0 && take_after_space(scan, closers[depth - 1]))
        depth--;
      if (depth == 0)
        return take_after_space(scan, END) ? NULL : "Unexpected non-whitespace character after";
      if (!take(scan, ','))
        return closers[depth - 1] == '}' ? "Expected ',' or '}' after property value in"
                                         : "Expected ',' or ']' after array element in";
    }
    if (closers[depth - 1] == '}' && (problem = scan_key(scan, first)))
      return problem;
  }
}

/* True for what passing another value than a string to JSON.parse gives. */
static bool is_converted_value(js_flat_string *text) {
  static const char *const VALUES[] = {"undefined", "NaN", "Infinity", "[object Object]"};
  for (int i = 0; i < JS_COUNT(VALUES); i++) {
    scanner scan = {text, 0};
    while (VALUES[i][scan.at] && take(&scan, VALUES[i][scan.at]))
      continue;
    if (!VALUES[i][scan.at] && peek(&scan) == END)
      return true;
  }
  return false;
}

/* Returns a part of the text between two pieces of wording. */
static JSValue quote(JSContext *ctx, const char *before, const scanner *scan, int start, int end,
                     const char *after) {
  JSValue part = JS_ENGINE(js_sub_string)(ctx, scan->text, start, end);
  JSValue opened = JS_ENGINE(JS_ConcatString)(ctx, JS_NewString(ctx, before), part);
  return JS_ENGINE(JS_ConcatString)(ctx, opened, JS_NewString(ctx, after));
}

static JSValue describe_stray_character(JSContext *ctx, const scanner *scan) {
  int at = scan->at, length = scan->text->length;
  if (is_converted_value(scan->text))
    return quote(ctx, "\"", scan, 0, length, "\" is not valid JSON");
  bool cut_before = length > 2 * CONTEXT && at >= CONTEXT;
  bool cut_after = length > 2 * CONTEXT && at < length - CONTEXT;
  JSValue token = quote(ctx, "Unexpected token '", scan, at, at + 1, "', ");
  JSValue context = quote(ctx, cut_before ? "...\"" : "\"", scan, cut_before ? at - CONTEXT : 0,
                          cut_after ? at + CONTEXT : length,
                          cut_after ? "\"... is not valid JSON" : "\" is not valid JSON");
  return JS_ENGINE(JS_ConcatString)(ctx, token, context);
}

static JSValue describe(JSContext *ctx, const scanner *scan, const char *problem) {
  int next = peek(scan);
  if (problem == UNEXPECTED) {
    if (next == END)
      return JS_NewString(ctx, "Unexpected end of JSON input");
    if (next != '"' && next != '-' && !is_digit(next))
      return describe_stray_character(ctx, scan);
    problem = next == '"' ? "Unexpected string in" : "Unexpected number in";
  }
  char message[128];
  snprintf(message, sizeof message, "%s JSON at position %d", problem, scan->at);
  return JS_NewString(ctx, message);
}

/* Replaces the exception, unless the text is sound: a reviver threw, or room ran out. */
static void explain(JSContext *ctx, JSValueConst flat, JSValueConst syntax_error) {
  scanner scan = {JS_VALUE_GET_PTR(flat), 0};
  char *closers = js_malloc_rt(JS_GetRuntime(ctx), scan.text->length + 1);
  const char *problem = closers ? scan_text(&scan, closers) : NULL;
  js_free(ctx, closers);
  if (!problem)
    return;
  JS_FreeValue(ctx, JS_GetException(ctx));
  JSValue message = describe(ctx, &scan, problem);
  JSValue error =
      JS_IsException(message) ? message : JS_CallConstructor(ctx, syntax_error, 1, &message);
  JS_FreeValue(ctx, message);
  if (!JS_IsException(error))
    JS_Throw(ctx, error);
}

enum { ENGINE_PARSE, SYNTAX_ERROR };

static JSValue parse(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic,
                     JSValue *kept) {
  JSValue arguments[] = {JS_ToString(ctx, argv[0]), argv[1]};
  if (JS_IsException(arguments[0]))
    return JS_EXCEPTION;
  JSValue value = JS_Call(ctx, kept[ENGINE_PARSE], self, JS_COUNT(arguments), arguments);
  if (JS_IsException(value))
    explain(ctx, arguments[0], kept[SYNTAX_ERROR]);
  JS_FreeValue(ctx, arguments[0]);
  return value;
}

JS_MEND(json_errors) {
  JSValue global = JS_GetGlobalObject(ctx), json = JS_GetPropertyStr(ctx, global, "JSON");
  JSValue kept[] = {[ENGINE_PARSE] = JS_GetPropertyStr(ctx, json, "parse"),
                    [SYNTAX_ERROR] = JS_GetPropertyStr(ctx, global, "SyntaxError")};
  JSValue mended = JS_NewCFunctionData(ctx, parse, 2, 0, JS_COUNT(kept), kept);
  JS_DefinePropertyValueStr(ctx, mended, "name", JS_NewString(ctx, "parse"), JS_PROP_CONFIGURABLE);
  JS_SetPropertyStr(ctx, json, "parse", mended);
  JS_FreeValue(ctx, kept[ENGINE_PARSE]);
  JS_FreeValue(ctx, kept[SYNTAX_ERROR]);
  JS_FreeValue(ctx, json);
  JS_FreeValue(ctx, global);
  return !JS_HasException(ctx);
}
