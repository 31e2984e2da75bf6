/* Starting, waiting for and stopping children. THREADED */
#include "scratch.h"

#include <eddy/stream.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARGV(...) ((const char *[]){__VA_ARGS__, NULL})
#define SHELL(script) ARGV("sh", "-c", script)
#define WITH(...) (&(eddy_process_run_options){__VA_ARGS__})

static const eddy_stdio piped_output[] = {{.kind = EDDY_STDIO_NULL}, {.kind = EDDY_STDIO_PIPE}};

static eddy_process_output *run(const char *const *argv, const eddy_process_run_options *options) {
  eddy_process_output *output;
  assert_ok(eddy_process_run(argv, options, &output));
  return output;
}

static void assert_prints(const char *const *argv, const eddy_process_run_options *options,
                          const char *expected) {
  eddy_process_output *output = run(argv, options);
  assert_string_equal(output->err.data, "");
  assert_string_equal(output->out.data, expected);
  assert_int_equal(output->exit.code, 0);
  free(output);
}

static int failure_of(const char *const *argv, const eddy_process_run_options *options) {
  return eddy_process_run(argv, options, &(eddy_process_output *){NULL});
}

/* Starts a script and waits for its first line, which is a pid. */
static eddy_process *start_script(const char *script, eddy_process_options options, pid_t *said) {
  options.stdio = piped_output;
  options.stdio_count = COUNT(piped_output);
  eddy_process *process;
  eddy_stream *output;
  char line[32];
  assert_ok(eddy_process_start(SHELL(script), &options, &process));
  assert_ok(eddy_process_take_stream(process, 1, &output));
  assert_ok(eddy_read_line(output, line, sizeof line));
  *said = (pid_t)strtol(line, NULL, 10);
  assert_true(*said > 1);
  assert_ok(eddy_close(output));
  return process;
}

static void await_end(pid_t pid) {
  while (!process_ended(pid))
    usleep(1000);
}

static void assert_runs_on_and_kill(pid_t pid) {
  usleep(30000);
  assert_false(process_ended(pid));
  assert_int_equal(kill(pid, SIGKILL), 0);
}

TASK_TEST(arguments_reach_the_program_as_they_are) {
  assert_prints(ARGV("printf", "[%s]", "$(id) *", "", "a\"b'\n"), NULL, "[$(id) *][][a\"b'\n]");
  assert_prints(ARGV("other-name", "-c", "echo $0"), WITH(.process.program = "sh"), "other-name\n");
  assert_prints(ARGV("env"), WITH(.process.environment = ARGV("A=b c")), "A=b c\n");
  assert_prints(ARGV("pwd"), WITH(.process.directory = "/"), "/\n");
  eddy_process_output *output = run(SHELL("echo out; echo err >&2; exit 3"), NULL);
  assert_string_equal(output->out.data, "out\n");
  assert_string_equal(output->err.data, "err\n");
  assert_int_equal(output->exit.code, 3);
  assert_int_equal(output->exit.signal, 0);
  free(output);
  return 0;
}

TASK_TEST(programs_are_sought_in_the_childs_path) {
  assert_int_equal(mkdir("one", 0777) | mkdir("two", 0777), 0);
  put_text("one/tool", "not executable");
  put_text("two/tool", "#!/bin/sh\necho two");
  put_text("two/bare", "echo a shell ran me");
  assert_int_equal(chmod("two/tool", 0755) | chmod("two/bare", 0755), 0);
  assert_prints(ARGV("tool"), WITH(.process.environment = ARGV("PATH=absent:one:two")), "two\n");
  assert_prints(ARGV("./tool"), WITH(.process.directory = "two"), "two\n");
  assert_int_equal(failure_of(ARGV("tool"), WITH(.process.environment = ARGV("PATH=one:absent"))),
                   -EACCES);
  assert_int_equal(failure_of(ARGV("two/bare"), NULL), -ENOEXEC);
  assert_int_equal(failure_of(ARGV(""), NULL), -ENOENT);
  assert_int_equal(failure_of((const char *[]){NULL}, NULL), -EINVAL);
  assert_int_equal(failure_of(ARGV("true"), WITH(.process.directory = "absent")), -ENOENT);
  assert_int_equal(failure_of(ARGV("tool"), NULL), -ENOENT);
  eddy_error *error = eddy_error_take(-ENOENT);
  assert_string_equal(eddy_error_message(error), "cannot run 'tool': No such file or directory");
  eddy_error_release(error);
  return 0;
}

TASK_TEST(a_child_inherits_no_descriptor_or_signal_setting) {
  int careless = open("/dev/null", O_RDONLY);
  assert_prints(SHELL("ls /proc/$$/fd; true"), NULL, "0\n1\n2\n");
  close(careless);

  sigset_t blocked, before;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  signal(SIGPIPE, SIG_IGN);
  assert_prints(ARGV("grep", "-c", "^Sig\\(Blk\\|Ign\\):.0*$", "/proc/self/status"), NULL, "2\n");
  signal(SIGPIPE, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return 0;
}

TASK_TEST(kept_descriptors_stay_under_their_numbers) {
  int null = open("/dev/null", O_RDONLY);
  for (int fd = 70; fd <= 75; fd++)
    assert_int_equal(dup3(null, fd, fd == 74 ? O_CLOEXEC : 0), fd);
  eddy_process_run_options options = {.process = {.keep = (int[]){1, 71, 72, 74}, .keep_count = 4}};
  assert_prints(SHELL("ls /proc/$$/fd; true"), &options, "0\n1\n2\n71\n72\n");
  options.process.keep = (int[]){1, 72, 71, 74};
  assert_int_equal(failure_of(ARGV("true"), &options), -EINVAL);
  for (int fd = 70; fd <= 75; fd++)
    close(fd);
  return close(null);
}

TASK_TEST(descriptors_can_be_rearranged) {
  int a = open("a", O_WRONLY | O_CREAT, 0600), b = open("b", O_WRONLY | O_CREAT, 0600);
  eddy_stdio stdio[64] = {[1] = {.kind = EDDY_STDIO_SOCKET}, [2] = {.kind = EDDY_STDIO_OUTPUT}};
  stdio[a] = (eddy_stdio){EDDY_STDIO_FD, b};
  stdio[b] = (eddy_stdio){EDDY_STDIO_FD, a};
  char script[128], line[32];
  snprintf(script, sizeof script, "read x <&1; echo $x >/dev/fd/%d; echo y >/dev/fd/%d; echo z >&2",
           a, b);
  eddy_process *process;
  eddy_process_options options = {.stdio = stdio, .stdio_count = COUNT(stdio)};
  assert_ok(eddy_process_start(SHELL(script), &options, &process));
  eddy_stream *socket;
  assert_ok(eddy_process_take_stream(process, 1, &socket));
  assert_int_equal(eddy_process_take_descriptor(process, 1), -EBADF);
  assert_ok(eddy_write(socket, "x\n", 2));
  assert_ok(eddy_read_line(socket, line, sizeof line));
  assert_string_equal(line, "z\n");
  assert_int_equal(eddy_process_wait(process), 0);
  assert_string_equal(get_text("a"), "y\n");
  assert_string_equal(get_text("b"), "x\n");
  eddy_process_close(process);
  close(a);
  close(b);
  assert_int_equal(eddy_process_start(SHELL(script), &options, &process), -EBADF);
  return eddy_close(socket);
}

TASK_TEST(a_terminal_is_input_only_for_a_group_that_can_read_it) {
  int usual = dup(STDIN_FILENO), terminal = posix_openpt(O_RDWR | O_NOCTTY);
  assert_int_equal(dup2(terminal, STDIN_FILENO), STDIN_FILENO);
  for (eddy_process_group group = EDDY_GROUP_NEW; group <= EDDY_GROUP_SHARED; group++) {
    eddy_process *process;
    eddy_process_options options = {.group = group};
    assert_ok(eddy_process_start(ARGV("test", "-t", "0"), &options, &process));
    assert_int_equal(eddy_process_wait(process), group == EDDY_GROUP_NEW);
    eddy_process_close(process);
  }
  dup2(usual, STDIN_FILENO);
  close(usual);
  return close(terminal);
}

TASK_TEST(running_out_of_descriptors_at_any_step_is_a_clean_failure) {
  struct rlimit usual;
  getrlimit(RLIMIT_NOFILE, &usual);
  int result = -EMFILE, failures = 0;
  eddy_process_output *output;
  for (rlim_t limit = (rlim_t)count_descriptors(); result == -EMFILE; limit++) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, usual.rlim_max});
    result = eddy_process_run(ARGV("cat"), WITH(.input = "x", .input_size = 1), &output);
    setrlimit(RLIMIT_NOFILE, &usual);
    failures += result < 0;
  }
  assert_ok(result);
  assert_true(failures > 0);
  assert_string_equal(output->out.data, "x");
  free(output);
  return 0;
}

TASK_TEST(the_user_can_be_changed_by_root_alone) {
  eddy_process_run_options *options =
      WITH(.process = {.directory = "/", .set_uid = true, .uid = 4321, .set_gid = true, .gid = 99});
  if (getuid() == 0)
    assert_prints(SHELL("id -u; id -G"), options, "4321\n99\n");
  else
    assert_int_equal(failure_of(ARGV("true"), options), -EPERM);
  assert_int_equal(prctl(PR_GET_DUMPABLE), 1);
  return 0;
}

TASK_TEST(groups_and_signals) {
  for (eddy_process_group group = EDDY_GROUP_NEW; group <= EDDY_GROUP_SESSION; group++) {
    eddy_process *process;
    assert_ok(eddy_process_start(ARGV("sleep", "100"), &(eddy_process_options){.group = group},
                                 &process));
    pid_t pid = eddy_process_pid(process);
    assert_int_equal(getpgid(pid), group == EDDY_GROUP_SHARED ? getpgrp() : pid);
    assert_int_equal(getsid(pid), group == EDDY_GROUP_SESSION ? pid : getsid(0));
    assert_true(eddy_process_exit(process).code < 0);
    assert_ok(eddy_process_signal_group(process, SIGHUP));
    assert_int_equal(eddy_process_wait(process), 128 + SIGHUP);
    assert_int_equal(eddy_process_wait(process), 128 + SIGHUP);
    assert_int_equal(eddy_process_exit(process).signal, SIGHUP);
    assert_int_equal(eddy_process_signal(process, SIGHUP), -ESRCH);
    assert_int_equal(eddy_process_signal_group(process, SIGHUP), -ESRCH);
    eddy_process_close(process);
  }
  return 0;
}

TASK_TEST(cancelling_gives_the_whole_group_its_grace) {
  const char *script = "sh -c 'trap \"sleep 0.05; echo tidy >done; exit\" TERM; echo $$; "
                       "while :; do sleep 0.01; done' 2>/dev/null & wait";
  pid_t grandchild;
  EDDY_SCOPE(scope);
  eddy_process *process = start_script(script, (eddy_process_options){0}, &grandchild);
  eddy_scope_cancel(scope);
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(eddy_process_exit(process).signal, SIGTERM);
  assert_string_equal(get_text("done"), "tidy\n");
  eddy_process_close(process);
  return 0;
}

TASK_TEST(a_group_that_ignores_the_request_is_killed) {
  const char *scripts[] = {"trap '' TERM; sleep 100 & echo $!; wait",
                           "sh -c 'trap \"\" TERM; echo $$; exec sleep 100' & wait"};
  for (size_t i = 0; i < COUNT(scripts); i++) {
    pid_t grandchild;
    EDDY_SCOPE(scope);
    eddy_process *process =
        start_script(scripts[i], (eddy_process_options){.grace = EDDY_MS(30)}, &grandchild);
    eddy_time start = eddy_now();
    eddy_process_close(process);
    assert_ok(eddy_scope_join(scope));
    assert_true(eddy_now() - start >= EDDY_MS(30));
    await_end(grandchild);
  }
  return 0;
}

TASK_TEST(leftovers_are_stopped_only_on_request) {
  eddy_process_output *output = run(SHELL("sleep 100 >/dev/null 2>&1 & echo $!"), NULL);
  assert_runs_on_and_kill((pid_t)strtol(output->out.data, NULL, 10));
  free(output);
  output = run(SHELL("sleep 1000 & echo $!"),
               WITH(.process = {.kill_leftovers = true, .grace = EDDY_MS(20)}));
  await_end((pid_t)strtol(output->out.data, NULL, 10));
  free(output);
  return 0;
}

TASK_TEST(a_timeout_keeps_the_output_and_stops_what_holds_the_pipe) {
  eddy_process_output *output = NULL;
  /* On a loaded machine, the shell may not get to speak in time. */
  for (eddy_time timeout = EDDY_MS(50); !output || output->out.size == 0; timeout *= 2) {
    free(output);
    output =
        run(SHELL("sleep 1000 & echo $!"), WITH(.timeout = timeout, .process.grace = EDDY_MS(20)));
    assert_true(output->timed_out);
  }
  await_end((pid_t)strtol(output->out.data, NULL, 10));
  free(output);
  return 0;
}

TASK_TEST(input_and_output_flow_at_once) {
  enum { SIZE = 3 << 20 };
  char *bytes = make_pattern(SIZE);
  eddy_process_output *output =
      run(ARGV("cat"), WITH(.input = bytes, .input_size = SIZE, .output_limit = SIZE));
  assert_int_equal(output->out.size, SIZE);
  assert_false(output->out.truncated);
  assert_int_equal(memcmp(output->out.data, bytes, SIZE), 0);
  free(output);
  assert_prints(ARGV("true"), WITH(.input = bytes, .input_size = SIZE), "");
  assert_prints(ARGV("cat"), NULL, "");
  free(bytes);
  return 0;
}

TASK_TEST(output_is_bounded) {
  assert_int_equal(failure_of(ARGV("yes"), WITH(.output_limit = 1000)), -EFBIG);
  eddy_process_output *output =
      run(ARGV("yes"), WITH(.output_limit = 3, .overflow = EDDY_OVERFLOW_STOP));
  assert_memory_equal(output->out.data, "y\ny\n", 4);
  assert_in_range(output->out.size, 4, 3 + (64 << 10));
  assert_true(output->out.truncated && !output->err.truncated && !output->timed_out);
  assert_int_equal(output->exit.signal, SIGTERM);
  free(output);
  assert_prints(ARGV("seq", "200000"),
                WITH(.output_limit = 4, .overflow = EDDY_OVERFLOW_KEEP_START), "1\n2\n");
  assert_prints(ARGV("seq", "200000"), WITH(.output_limit = 14, .overflow = EDDY_OVERFLOW_KEEP_END),
                "199999\n200000\n");
  return 0;
}

static void store_pid(pid_t pid, void *stored) { *(pid_t *)stored = pid; }

TASK_TEST(a_run_can_be_a_promise_or_block) {
  pid_t pid = 0;
  eddy_promise *promise = EDDY_PROMISE(eddy_process_run_cb, ARGV("sleep", "1000"),
                                       WITH(.on_start = store_pid, .data = &pid));
  assert_true(pid > 0);
  eddy_promise_cancel(promise);
  assert_int_equal(eddy_await(promise, NULL), -ECANCELED);
  assert_true(process_ended(pid));

  eddy_process_output *output;
  assert_ok(eddy_process_run_sync(ARGV("tr", "ab", "ba"), WITH(.input = "ab\n", .input_size = 3),
                                  &output));
  assert_string_equal(output->out.data, "ba\n");
  free(output);
  assert_int_equal(eddy_process_run_sync(ARGV("./absent"), NULL, &output), -ENOENT);
  return 0;
}

TASK_TEST(the_hosts_children_are_left_alone) {
  pid_t own = fork();
  if (own == 0)
    _exit(7);
  await_end(own);
  assert_prints(ARGV("true"), NULL, "");
  int status;
  assert_int_equal(waitpid(own, &status, 0), own);
  assert_int_equal(WEXITSTATUS(status), 7);

  assert_ptr_equal(signal(SIGCHLD, SIG_IGN), SIG_DFL);
  assert_int_equal(failure_of(ARGV("true"), NULL), -ECHILD);
  signal(SIGCHLD, SIG_DFL);
  return 0;
}

static int start_and_forget(void *pid) {
  bool outlive = *(pid_t *)pid;
  eddy_process *process =
      start_script("echo $$; exec sleep 1000", (eddy_process_options){.outlive = outlive}, pid);
  eddy_process_set_referenced(process, false);
  return 0;
}

static void the_loops_end_stops_a_child_unless_it_may_outlive(void **state) {
  pid_t pid = false;
  run_task(NULL, start_and_forget, &pid);
  assert_int_equal(kill(pid, 0), -1);
  pid = true;
  run_task(NULL, start_and_forget, &pid);
  assert_runs_on_and_kill(pid);
  assert_int_equal(waitpid(pid, NULL, 0), pid);
}

TASK_TEST(a_child_that_was_let_go_is_still_reaped) {
  pid_t pid;
  EDDY_SCOPE(scope);
  eddy_process *process =
      start_script("echo $$; exec sleep 1000", (eddy_process_options){.outlive = true}, &pid);
  eddy_scope_cancel(scope);
  assert_ok(eddy_scope_join(scope));
  eddy_process_close(process);
  assert_runs_on_and_kill(pid);
  while (kill(pid, 0) == 0)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  return 0;
}

/* This program again, as a worker that dies with no chance to clean up. */
static int start_and_die(void *data) {
  pid_t grandchild;
  start_script("trap '' TERM HUP; sleep 1000 & echo $!; wait", (eddy_process_options){0},
               &grandchild);
  dprintf(STDOUT_FILENO, "%d", grandchild);
  return raise(SIGKILL);
}

TASK_TEST(a_killed_parent_takes_its_groups_along) {
  eddy_process_output *output =
      run(ARGV("/proc/self/exe", "die"), WITH(.timeout = EDDY_SECONDS(60)));
  assert_false(output->timed_out);
  assert_int_equal(output->exit.signal, SIGKILL);
  assert_true(output->out.size > 0);
  await_end((pid_t)strtol(output->out.data, NULL, 10));
  free(output);
  return 0;
}

TASK_TEST(a_start_that_skips_most_descriptors_leaves_ours_alone) {
  enum { HOLES = 5, MANY = 1200 };
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
  int fds[MANY];
  for (int i = 0; i < MANY; i++)
    assert_ok(fds[i] = open("/dev/null", O_RDONLY));
  for (int i = 0; i < HOLES; i++)
    close(fds[i]);
  for (int round = 0; round < 2; round++)
    assert_prints(SHELL("ls /proc/$$/fd; true"), NULL, "0\n1\n2\n");
  if (!UNDER_VALGRIND)
    assert_int_equal(failure_of(ARGV("./absent"), NULL), -ENOENT);
  for (int i = HOLES; i < MANY; i++)
    assert_ok(close(fds[i]));
  return 0;
}

int main(int argc, char **argv) {
  if (argc > 1)
    return eddy_main(start_and_die, NULL);
  if (UNDER_QEMU)
    return SKIPPED;
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(arguments_reach_the_program_as_they_are),
      UNLESS(UNDER_VALGRIND, SCRATCH_TEST(programs_are_sought_in_the_childs_path)),
      SCRATCH_TEST(a_child_inherits_no_descriptor_or_signal_setting),
      SCRATCH_TEST(kept_descriptors_stay_under_their_numbers),
      SCRATCH_TEST(descriptors_can_be_rearranged),
      SCRATCH_TEST(a_terminal_is_input_only_for_a_group_that_can_read_it),
      UNLESS(UNDER_VALGRIND,
             SCRATCH_TEST(running_out_of_descriptors_at_any_step_is_a_clean_failure)),
      SCRATCH_TEST(the_user_can_be_changed_by_root_alone),
      SCRATCH_TEST(groups_and_signals),
      SCRATCH_TEST(cancelling_gives_the_whole_group_its_grace),
      SCRATCH_TEST(a_group_that_ignores_the_request_is_killed),
      SCRATCH_TEST(leftovers_are_stopped_only_on_request),
      SCRATCH_TEST(a_timeout_keeps_the_output_and_stops_what_holds_the_pipe),
      SCRATCH_TEST(input_and_output_flow_at_once),
      SCRATCH_TEST(output_is_bounded),
      UNLESS(UNDER_VALGRIND, SCRATCH_TEST(a_run_can_be_a_promise_or_block)),
      SCRATCH_TEST(the_hosts_children_are_left_alone),
      SCRATCH_TEST(the_loops_end_stops_a_child_unless_it_may_outlive),
      SCRATCH_TEST(a_child_that_was_let_go_is_still_reaped),
      UNLESS(UNDER_VALGRIND, SCRATCH_TEST(a_killed_parent_takes_its_groups_along)),
      SCRATCH_TEST(a_start_that_skips_most_descriptors_leaves_ours_alone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
