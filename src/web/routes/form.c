/* Queries and forms. */
#include "decode.h"

#include <eddy/lowlevel/steps.h>

const char *eddy_form_value(eddy_form form, const char *name) {
  for (size_t i = 0; i < form.count; i++)
    if (!form.items[i].filename && strcmp(form.items[i].name, name) == 0)
      return form.items[i].value;
  return NULL;
}

const eddy_form_field *eddy_form_file(eddy_form form, const char *name) {
  for (size_t i = 0; i < form.count; i++) {
    const eddy_form_field *field = &form.items[i];
    /* For an input with no file chosen, a browser sends a part with no filename and no bytes. */
    if (field->filename && (*field->filename || field->size > 0) && strcmp(field->name, name) == 0)
      return field;
  }
  return NULL;
}

/* Fails with -ENOMEM, or with -E2BIG if there are more than `most` fields. */
static int parse_urlencoded(const eddy_http_request *request, eddy_bytes text, size_t most,
                            eddy_form *form) {
  size_t count = 0;
  for (eddy_bytes rest = text; rest.size > 0;)
    count += cut(&rest, '&').size > 0;
  if (count > most)
    return -E2BIG;
  eddy_form_field *fields = eddy__http_allocate(request, count * sizeof *fields + 1);
  if (!fields)
    return -ENOMEM;
  for (eddy_form_field *field = fields; text.size > 0;) {
    eddy_bytes pair = cut(&text, '&');
    if (pair.size == 0)
      continue;
    const char *name = eddy__decode_text(request, cut(&pair, '='), ESCAPES_URLENCODED);
    const char *value = eddy__decode_text(request, pair, ESCAPES_URLENCODED);
    if (!name || !value)
      return -ENOMEM;
    *field++ = (eddy_form_field){.name = name, .value = value, .size = strlen(value)};
  }
  *form = (eddy_form){fields, count};
  return 0;
}

eddy_form eddy_http_query_fields(const eddy_http_request *request) {
  decoded_parts *parts;
  int status = eddy__decoded_parts(request, &parts);
  if (status == 0 && !parts->query.items)
    status = parse_urlencoded(request, bytes_of(eddy_http_query(request)), SIZE_MAX, &parts->query);
  eddy__raise_decoding_failure(status);
  return status == 0 ? parts->query : (eddy_form){0};
}

const char *eddy_http_query_value(const eddy_http_request *request, const char *name) {
  return eddy_form_value(eddy_http_query_fields(request), name);
}

/* The fault is the client's. If the handler passes it on, that brings no report and no 500. */
static int refuse_form(eddy_http_request *request, int status, const char *fault) {
  EDDY_TRY(eddy__refuse_request(request, status, fault));
  eddy__http_abandon(request);
  return eddy_fail(-EPROTO, "%s", fault);
}

static int read_form(eddy_http_request *request, eddy_form *form) {
  const char *type = eddy_http_header(request, "Content-Type");
  const char *coding = eddy_http_header(request, "Content-Encoding");
  eddy_bytes parameters = bytes_of(type ?: ""), media_type = cut(&parameters, ';'), body;
  bool multipart = is_word(media_type, "multipart/form-data");
  bool empty = !type && eddy_http_request_message(request)->length == 0;
  if (!multipart && !empty && !is_word(media_type, "application/x-www-form-urlencoded"))
    return refuse_form(request, 415,
                       "a form is application/x-www-form-urlencoded or multipart/form-data");
  if (coding && !is_word(bytes_of(coding), "identity"))
    return refuse_form(request, 415, "a form cannot have a Content-Encoding");
  EDDY_TRY(eddy_http_read_body(request, &body));
  const char *fault = NULL;
  int status = multipart ? eddy__parse_multipart(request, parameters, body, form, &fault)
                         : parse_urlencoded(request, body, MOST_FORM_FIELDS, form);
  if (status == -E2BIG)
    return refuse_form(request, 413, "the form has more than 10,000 fields");
  return status == -EPROTO ? refuse_form(request, 400, fault) : status;
}

int(eddy_http_read_form)(eddy_http_request *request, eddy_form *form) {
  decoded_parts *parts;
  EDDY_TRY(eddy__decoded_parts(request, &parts));
  if (!parts->form.items)
    EDDY_TRY(read_form(request, &parts->form));
  *form = parts->form;
  return 0;
}

typedef struct {
  eddy_http_request *request;
  eddy_form *form;
} form_call;

static int64_t read_form_steps(void *arguments, eddy_value *unused) {
  const form_call *call = arguments;
  return eddy_http_read_form(call->request, call->form);
}

eddy_id(eddy_http_read_form_cb)(eddy_http_request *request, eddy_form *form,
                                eddy_callback *callback, void *data) {
  form_call call = {request, form};
  return eddy_task_submit("HTTP read", read_form_steps, &call, sizeof call, callback, data);
}
