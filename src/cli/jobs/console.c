/* Standard error: our own lines, the commands' bytes, and the progress line below them. */
#include "console.h"
#include "work.h"

#include <eddy/process.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#define ERASE_LINE "\r\033[K"

/* How long the progress line keeps out of another program's way, and at most in a row. */
#define MAKE_WAY EDDY_MS(100)
#define LONGEST_HIDDEN EDDY_SECONDS(1)

enum { EXCERPT_SIZE = 80 };

/* There is one terminal, whichever loop writes to it. */
static bool progress_shown, inside_line;
static eddy_time drawn_at, made_way_at;

/* The descriptor may have been left non-blocking by whoever shares it. */
static void write_all(int fd, const char *bytes, size_t size) {
  while (size) {
    cli_suspend_if_asked();
    ssize_t written = write(fd, bytes, size);
    if (written >= 0) {
      bytes += written;
      size -= (size_t)written;
    } else if (errno == EAGAIN) {
      poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

void cli_console_progress(const char *line) {
  /* It would erase the start of a line that a command has not finished. */
  if (inside_line || (!line && !progress_shown))
    return;
  eddy_time now = eddy_now();
  if (line && now - made_way_at < MAKE_WAY && now - drawn_at < LONGEST_HIDDEN)
    return;
  drawn_at = line ? now : drawn_at;
  struct winsize window = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  dprintf(STDERR_FILENO, ERASE_LINE "%.*s", (window.ws_col ?: 80) - 1, line ?: "");
  progress_shown = line != NULL;
}

void cli_console_make_way(void) {
  cli_console_progress(NULL);
  made_way_at = eddy_now();
}

void cli_console_write(int fd, const char *bytes, size_t size) {
  if (!size)
    return;
  cli_console_progress(NULL);
  write_all(fd, bytes, size);
  inside_line = bytes[size - 1] != '\n';
}

void cli_say(const char *format, ...) {
  char room[2048];
  va_list arguments;
  va_start(arguments, format);
  size_t needed = (size_t)vsnprintf(NULL, 0, format, arguments) + sizeof "\neddy: ";
  va_end(arguments);
  /* Most lines need no memory, since some say that there is none. */
  OWNED char *larger = needed > sizeof room ? malloc(needed) : NULL;
  char *line = larger ?: room, *end = stpcpy(line, inside_line ? "\neddy: " : "eddy: ");
  va_start(arguments, format);
  vsnprintf(end, (larger ? needed : sizeof room) - (size_t)(end - line), format, arguments);
  va_end(arguments);
  end = strchr(end, 0);
  *end++ = '\n';
  cli_console_write(STDERR_FILENO, line, (size_t)(end - line));
}

void cli_say_error(int result) {
  eddy_error *error = eddy_error_take(result);
  cli_say("%s", cli_phrase_error(error).text);
  eddy_error_release(error);
}

phrase cli_phrase_error(const eddy_error *error) {
  phrase words = {""};
  for (size_t size = 0; error && size < sizeof words.text; error = eddy_error_cause(error))
    size += snprintf(words.text + size, sizeof words.text - size, "%s%s", size ? ": " : "",
                     eddy_error_message(error));
  return words;
}

phrase cli_phrase_excerpt(const char *bytes, size_t size) {
  phrase excerpt;
  char *end = excerpt.text;
  for (size_t i = 0; i < MIN(size, EXCERPT_SIZE); i++) {
    unsigned char byte = bytes[i];
    bool high_control = byte == 0xc2 && i + 1 < size && (unsigned char)bytes[i + 1] < 0xa0;
    end += sprintf(end, byte < ' ' || byte == 0x7f || high_control ? "\\x%02x" : "%c", byte);
  }
  strcpy(end, size > EXCERPT_SIZE ? "..." : "");
  return excerpt;
}

phrase cli_phrase_item(const eddy_jobs_job *job) {
  size_t size;
  OWNED char *text = cli_item_text(job, &size);
  return text ? cli_phrase_excerpt(text, size) : cli_phrase_excerpt(job->item, job->item_size);
}

phrase cli_phrase_place(const place *where) {
  phrase words = {"the item"};
  if (where)
    snprintf(words.text, sizeof words.text, "%s %lld of %s", where->unit, (long long)where->number,
             where->input);
  return words;
}

phrase cli_phrase_duration(eddy_time duration) {
  phrase words;
  long long seconds = duration / EDDY_SECONDS(1), minutes = seconds / 60, hours = minutes / 60;
  if (hours >= 24)
    sprintf(words.text, "%lldd %lldh", hours / 24, hours % 24);
  else if (hours)
    sprintf(words.text, "%lldh %lldm", hours, minutes % 60);
  else if (minutes)
    sprintf(words.text, "%lldm %llds", minutes, seconds % 60);
  else
    sprintf(words.text, "%.3gs", (double)(duration - duration % EDDY_MS(1)) / 1e9);
  return words;
}

phrase cli_phrase_exit(const eddy_exit *exit) {
  phrase words;
  if (exit->signal)
    sprintf(words.text, "was killed by signal %d (%s)", exit->signal, strsignal(exit->signal));
  else
    sprintf(words.text, "exited with status %d", exit->code);
  return words;
}
