/* The values of options: numbers, times, sizes, rates and rules. */
#include "options.h"

#include <eddy/pool.h>

typedef struct unit {
  const char *suffix;
  double factor;
} unit;

static const unit TIME_UNITS[] = {{"", 1e9},     {"ms", 1e6},   {"s", 1e9},     {"m", 60e9},
                                  {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {0}};
static const unit SIZE_UNITS[] = {{"", 1},       {"k", 0x1p10},  {"kb", 0x1p10},  {"kib", 0x1p10},
                                  {"m", 0x1p20}, {"mb", 0x1p20}, {"mib", 0x1p20}, {0}};

/* A unit alone means one of it, as in the rate 600/m. */
static bool parse_amount(const char *text, const unit *units, int64_t *amount) {
  char *suffix;
  double number = strtod(text, &suffix);
  while (units->suffix && strcasecmp(suffix, units->suffix) != 0)
    units++;
  number = (suffix == text ? 1 : number) * units->factor;
  if (!*text || !units->suffix || !(number >= 0 && number < 0x1p62))
    return false;
  *amount = (int64_t)number;
  return true;
}

static bool parse_integer(const char *text, char stop, int64_t *number) {
  char *end;
  *number = strtoll(text, &end, 10);
  return end != text && (!*end || *end == stop);
}

static bool parse_rate(const char *text, start_rate *rate) {
  const char *slash = strchr(text, '/');
  return parse_integer(text, '/', &rate->starts) &&
         parse_amount(slash ? slash + 1 : "s", TIME_UNITS, &rate->period) && rate->period > 0;
}

static bool parse_percentage(const char *text, double *percent) {
  char *end;
  *percent = strtod(text, &end);
  return end != text && end == text + strspn(text, "0123456789.") && !strcmp(end, "%");
}

static bool parse_failures(const char *text, halt_rule *rule) {
  rule->in_percent = parse_percentage(text, &rule->failures);
  if (rule->in_percent)
    return rule->failures > 0 && rule->failures <= 100;
  int64_t count;
  bool valid = parse_integer(text, 0, &count);
  rule->failures = (double)count;
  return valid && count > 0 && count <= LARGEST;
}

/* GNU parallel's older forms are still typed: 0, 1, 2, and a percentage alone. */
static bool parse_halt(const char *text, halt_rule *rule) {
  static const char NOW[] = "now,fail=", SOON[] = "soon,fail=";
  *rule = (halt_rule){.when = HALT_NEVER};
  if (!strcmp(text, "never") || !strcmp(text, "0"))
    return true;
  bool now = !strncmp(text, NOW, strlen(NOW));
  *rule = (halt_rule){now || !strcmp(text, "2") ? HALT_NOW : HALT_SOON, .failures = 1};
  if (now || !strncmp(text, SOON, strlen(SOON)))
    return parse_failures(strchr(text, '=') + 1, rule);
  return !strcmp(text, "1") || !strcmp(text, "2") ||
         (parse_failures(text, rule) && rule->in_percent);
}

static int set_halt(halt_rule *rule, const char *text) {
  if (parse_halt(text, rule))
    return 0;
  phrase typed = cli_phrase_excerpt(text, strlen(text));
  if (strstr(text, "success") || strstr(text, "done") || !strcmp(text, "-1") || !strcmp(text, "-2"))
    return eddy_fail(-EINVAL,
                     "eddy lacks --halt %s: it counts only failures. To stop at the first success, "
                     "have the command fail then, and use now,fail=1",
                     typed.text);
  return eddy_fail(-EINVAL,
                   "--halt takes now,fail=N or soon,fail=N, or the same with N%%, not '%s'",
                   typed.text);
}

/* As in GNU parallel, +N and -N are added to the cores, and a share of them is rounded up. */
static bool parse_slots(const char *text, int64_t *slots) {
  int64_t cores = (int64_t)eddy_core_count();
  double percent;
  if (parse_percentage(text, &percent)) {
    double share = MIN((double)cores * percent / 100, LARGEST);
    *slots = MAX((int64_t)share + (share > (double)(int64_t)share), 1);
    return true;
  }
  if (!parse_integer(text, 0, slots))
    return false;
  if (*text == '+' || *text == '-')
    *slots = MAX(cores + MIN(*slots, LARGEST), 1);
  return true;
}

static int set_slots(int64_t *slots, const setting *option, const char *text) {
  bool valid = parse_slots(text, slots);
  if (valid && *slots >= option->least && *slots <= option->most)
    return 0;
  return eddy_fail(
      -EINVAL,
      "--jobs takes a whole number from 1 to %lld, or a share of the cores such as "
      "50%%, not '%s'%s",
      (long long)option->most, cli_phrase_word(text).text,
      valid && !*slots ? ". eddy lacks \"as many as possible\": name a limit, as in -j 200" : "");
}

int cli_setting_apply(invocation *call, const setting *option, char *text) {
  void *field = (char *)call + option->offset;
  int64_t *number = field;
  bool valid = false;
  char wanted[64] = "a time, such as 500ms, 30s, 5m, 2h or 7d, up to 3650d";
  const char **given = &call->given[option - cli_settings];
  /* Whoever names two queues means both. A later number may well override an alias's. */
  if (*given && option->kind == TEXT)
    return eddy_fail(-EINVAL, "--%s is given twice, and takes only one", option->name);
  *given = option->help ? text ?: "" : NULL;
  switch (option->kind) {
  case IGNORED:
  case INPUT_FILE:
    return 0;
  case FLAG:
    *(bool *)field = true;
    return 0;
  case TEXT:
    *(char **)field = text;
    return *text ? 0 : eddy_fail(-EINVAL, "--%s is empty", option->name);
  case HALT:
    return set_halt(field, text);
  case SLOTS:
    return set_slots(number, option, text);
  case INTEGER:
    valid = parse_integer(text, 0, number);
    snprintf(wanted, sizeof wanted, "a whole number from %lld to %lld", (long long)option->least,
             (long long)option->most);
    break;
  case SIZE:
    valid = parse_amount(text, SIZE_UNITS, number);
    snprintf(wanted, sizeof wanted, "a size, such as 64K, up to %dM", (int)(option->most >> 20));
    break;
  case DURATION:
    /* The library would take a back-off of 0 for its default. */
    valid = parse_amount(text, TIME_UNITS, number);
    *number = MAX(*number, option->least);
    break;
  case RATE:
    valid = parse_rate(text, field);
    snprintf(wanted, sizeof wanted, "a rate, such as 10, 600/m or 1/5s, up to %d", LARGEST);
  }
  if (valid && *number >= option->least && *number <= option->most)
    return 0;
  return eddy_fail(-EINVAL, "--%s takes %s, not '%s'", option->name, wanted,
                   cli_phrase_word(text).text);
}

int64_t cli_options_number(const char *operand) {
  int64_t number;
  if (parse_integer(operand, 0, &number) && number > 0)
    return number;
  return eddy_fail(-EINVAL, "'%s' is not a job's number", cli_phrase_word(operand).text);
}
