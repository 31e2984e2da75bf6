/* Takes a terminal out of raw mode where the process ends without closing its handles. */
#ifndef EDDY_JS_TERMINAL_MODE_H
#define EDDY_JS_TERMINAL_MODE_H

/* Notes the settings of `fd`, which is about to be made raw, unless another's are noted. Until they
 * are forgotten, a fatal signal (see fatal_signal.h) restores them before it kills. */
void eddy__js_terminal_note(int fd);

/* Forgets the settings if they are those of `fd`. */
void eddy__js_terminal_forget(int fd);

void eddy__js_terminal_restore(void);

#endif
