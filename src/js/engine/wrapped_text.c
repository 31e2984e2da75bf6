/* Counts columns from the start of a file's own text, and not from that of the function header that
 * is put before it. The engine takes no offset, so its parser is moved on once it is past the
 * header.
 */
#include "engine/compiler.h"

/* Parses a statement of a script, or of a function's body. */
JS_REDIRECT(int, js_parse_source_element, js_parser *parser) {
  size_t *header_size = &eddy__js_of(parser->ctx)->header_size, size = *header_size;
  if (size > 0 && (size_t)(parser->token - parser->start) >= size) {
    *header_size = 0;
    /* Places in the header are kept as offsets too, and must stay inside the script. */
    if (size <= (size_t)(parser->end - parser->start) / 2 && !memchr(parser->start, '\n', size)) {
      parser->start += size;
      *parser->function->cursor =
          (js_source_cursor){.place = parser->start, .start = parser->start};
    }
  }
  return JS_ENGINE(js_parse_source_element)(parser);
}
