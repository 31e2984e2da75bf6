/* What we know of shells: where one has its script, and how to quote a word for one. */
#include "template.h"

/* A version may follow the name, as in ksh93 or zsh-5.9. */
static bool is_shell(const char *program) {
  static const char *const SHELLS[] = {"sh",   "ash", "bash", "rbash", "csh",  "dash",
                                       "fish", "ksh", "mksh", "tcsh",  "yash", "zsh"};
  const char *name = basename(program);
  size_t size = strlen(name);
  while (size && strchr("0123456789.-", name[size - 1]))
    size--;
  for (size_t i = 0; i < COUNT(SHELLS); i++)
    if (size == strlen(SHELLS[i]) && !strncmp(name, SHELLS[i], size))
      return true;
  return false;
}

/* Returns the -c script among a shell's arguments, or NULL. */
static const char *script_of(char *const *arguments) {
  bool has_script = false;
  for (const char *word; (word = *arguments); arguments++) {
    if (word[0] != '-' && word[0] != '+')
      return has_script ? word : NULL;
    if (!strncmp(word, "--command=", strlen("--command=")))
      return word;
    bool letters = word[1] != '-';
    has_script |= letters ? strchr(word, 'c') != NULL : !strcmp(word, "--command");
    bool takes_value = letters ? strpbrk(word, "oO") != NULL
                               : !strcmp(word, "--rcfile") || !strcmp(word, "--init-file");
    if (takes_value && arguments[1])
      arguments++;
  }
  return NULL;
}

const char *cli_shell_script(char *const *words) {
  return is_shell(words[0]) ? script_of(words + 1) : NULL;
}

static bool is_keyword(const char *word) {
  static const char *const KEYWORDS[] = {"case",   "coproc", "do",   "done",  "elif",     "else",
                                         "esac",   "fi",     "for",  "if",    "function", "in",
                                         "select", "then",   "time", "until", "while"};
  for (size_t i = 0; i < COUNT(KEYWORDS); i++)
    if (!strcmp(word, KEYWORDS[i]))
      return true;
  return false;
}

void cli_shell_quote(FILE *out, const char *word, bool is_program) {
  static const char PLAIN[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@+,";
  bool plain = *word && (!word[strspn(word, PLAIN)] || !strcmp(word, "{}")) &&
               !(is_program && is_keyword(word));
  fputs(plain ? "" : "'", out);
  for (; *word; word++)
    if (*word == '\'')
      fputs("'\\''", out);
    else
      putc(*word, out);
  fputs(plain ? "" : "'", out);
}
