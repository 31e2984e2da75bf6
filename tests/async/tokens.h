/* Values whose lifetime the tests of channels and flows can count, and flows written as text. */
#ifndef EDDY_TESTS_ASYNC_TOKENS_H
#define EDDY_TESTS_ASYNC_TOKENS_H

#include "support.h"

/* Returns an owned value that holds `number`. Any thread. */
eddy_value token(int64_t number);

/* Returns the number in a token. */
int64_t token_peek(eddy_value value);

/* Returns the number in a token, and frees it. */
int64_t token_spend(eddy_value value);

extern const eddy_item_type token_type;

/* A cmocka teardown that fails unless each token was freed. */
int no_tokens_left(void **state);
#define TOKEN_TEST(name) cmocka_unit_test_teardown(name, no_tokens_left)

/* Returns a flow that acts out `steps`, which are separated by spaces: "7" emits a token, "+10"
 * sleeps 10 ms, and "!" fails with -EIO. The producer notes "stopped" if it is cut short. */
eddy_flow *script(const char *steps);

/* Collects a flow of tokens. Returns them with the milliseconds at which they came, unless that is
 * 0, and how the flow ended: "1 2@10 end@10" or "1 EIO". The text lasts until the next call. */
const char *transcript(eddy_flow *flow);
#define assert_flow(flow, expected) assert_string_equal(transcript(flow), expected)

#endif
