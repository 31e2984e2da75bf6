#include "sockets.h"

#include <net/if.h>
#include <netinet/in.h>
#include <unistd.h>

typedef struct {
  eddy_udp *udp;
  eddy_address address;
} endpoint;

static endpoint open_at(const char *address) {
  endpoint self;
  assert_ok(eddy_udp_open(address, NULL, &self.udp));
  assert_ok(eddy_udp_local_address(self.udp, &self.address));
  return self;
}

TASK_TEST(sends_and_receives_in_batches) {
  enum { TOTAL = 70 };
  endpoint sender = open_at("127.0.0.1:0"), receiver = open_at("127.0.0.1:0");
  eddy_datagram out[TOTAL], in[TOTAL];
  char buffers[TOTAL][TOTAL - 2];
  for (size_t i = 0; i < TOTAL; i++) {
    out[i] = (eddy_datagram){.data = (void *)pattern(), .size = i, .peer = receiver.address};
    in[i] = (eddy_datagram){.data = buffers[i], .capacity = sizeof buffers[i]};
  }
  outcome first = {0};
  assert_ok(eddy_udp_receive_cb(receiver.udp, in, TOTAL, record, &first));
  assert_int_equal(eddy_udp_send(sender.udp, out, TOTAL), TOTAL);
  for (ssize_t got = await_outcome(&first); got < TOTAL;)
    got += eddy_udp_receive(receiver.udp, in + got, TOTAL - got);
  for (size_t i = 0; i < TOTAL; i++) {
    assert_int_equal(in[i].truncated, i == TOTAL - 1);
    assert_int_equal(in[i].size, i - in[i].truncated);
    assert_memory_equal(in[i].data, pattern(), in[i].size);
    assert_int_equal(in[i].peer.port, sender.address.port);
  }
  return 0;
}

static void expect_datagram(eddy_udp *udp, const eddy_datagram *sent) {
  char buffer[4000];
  eddy_datagram got = {.data = buffer, .capacity = sizeof buffer};
  assert_int_equal(eddy_udp_receive(udp, &got, 1), 1);
  assert_int_equal(got.size, sent->size);
  assert_memory_equal(buffer, sent->data, got.size);
}

TASK_TEST(runs_of_equal_datagrams_arrive_as_they_were_sent) {
  static const size_t sizes[] = {0, 1, 64, 1472, 1473};
  endpoint sender = open_at("127.0.0.1:0");
  endpoint receivers[] = {open_at("127.0.0.1:0"), open_at("127.0.0.1:0")};
  uint64_t seed = 1;
  for (int round = 0; round < 40; round++) {
    /* Without checksums, the kernel refuses segments. */
    int unchecked = round >= 30;
    assert_ok(setsockopt(eddy_udp_descriptor(sender.udp), SOL_SOCKET, SO_NO_CHECK, &unchecked,
                         sizeof unchecked));
    eddy_datagram out[40];
    size_t targets[COUNT(out)], target = 0, size = 64;
    for (size_t i = 0; i < COUNT(out); i++) {
      size = random_below(&seed, 8) ? size : sizes[random_below(&seed, COUNT(sizes))];
      targets[i] = target = random_below(&seed, 8) ? target : !target;
      out[i] = (eddy_datagram){(void *)(pattern() + i), size, .peer = receivers[target].address};
    }
    for (ssize_t sent = 0, count; sent < (ssize_t)COUNT(out); sent += count)
      assert_ok(count = eddy_udp_send(sender.udp, out + sent, COUNT(out) - sent));
    for (size_t i = 0; i < COUNT(out); i++)
      expect_datagram(receivers[targets[i]].udp, &out[i]);
  }
  return 0;
}

TASK_TEST(a_run_on_another_kind_of_socket_is_not_joined) {
  int fds[2];
  eddy_udp *sender, *receiver;
  assert_ok(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds));
  assert_ok(eddy_udp_adopt(fds[0], &sender));
  assert_ok(eddy_udp_adopt(fds[1], &receiver));
  eddy_datagram out[] = {{.data = "one", .size = 3}, {.data = "two", .size = 3}};
  assert_int_equal(eddy_udp_send(sender, out, 2), 2);
  expect_datagram(receiver, &out[0]);
  expect_datagram(receiver, &out[1]);
  return 0;
}

TASK_TEST(a_connected_socket_needs_no_address_and_hears_of_refusal) {
  endpoint sender = open_at("127.0.0.1:0"), receiver = open_at("127.0.0.1:0");
  char byte = 'x';
  eddy_datagram datagram = {.data = &byte, .size = 1, .capacity = 1};
  eddy_address peer;
  assert_int_equal(eddy_udp_send(sender.udp, &datagram, 1), -EDESTADDRREQ);
  assert_ok(eddy_udp_connect(sender.udp, &receiver.address));
  assert_ok(eddy_udp_peer_address(sender.udp, &peer));
  assert_int_equal(peer.port, receiver.address.port);
  assert_int_equal(
      eddy_udp_send(sender.udp, &(eddy_datagram){.data = (void *)pattern(), .size = 70000}, 1),
      -EMSGSIZE);
  /* Connected to itself, the receiver keeps its port but takes nothing from others. */
  assert_ok(eddy_udp_connect(receiver.udp, &receiver.address));
  assert_int_equal(eddy_udp_send(sender.udp, &datagram, 1), 1);
  assert_int_equal(eddy_udp_receive(sender.udp, &datagram, 1), -ECONNREFUSED);
  assert_ok(eddy_udp_connect(sender.udp, NULL));
  assert_int_equal(eddy_udp_peer_address(sender.udp, &peer), -ENOTCONN);
  return 0;
}

TASK_TEST(closing_cancels_receives_and_frees_the_port) {
  endpoint self = open_at("127.0.0.1:0");
  eddy_datagram datagram = {0};
  outcome received = {0};
  assert_ok(eddy_udp_receive_cb(self.udp, &datagram, 1, record, &received));
  assert_ok(eddy_sleep(EDDY_MS(1)));
  eddy_udp_close(self.udp);
  open_at(eddy_address_format(&self.address).text);
  assert_int_equal(await_outcome(&received), -ECANCELED);
  return 0;
}

static void send_byte(endpoint from, eddy_address to, char byte) {
  assert_int_equal(eddy_udp_send(from.udp, &(eddy_datagram){&byte, 1, .peer = to}, 1), 1);
}

static void assert_receives(endpoint self, char expected) {
  char byte;
  assert_int_equal(eddy_udp_receive(self.udp, &(eddy_datagram){&byte, .capacity = 1}, 1), 1);
  assert_int_equal(byte, expected);
}

TASK_TEST(waiting_receives_are_served_in_order_around_cancelled_ones) {
  endpoint self = open_at("127.0.0.1:0");
  char bytes[] = "----";
  eddy_datagram datagrams[4];
  outcome received[COUNT(datagrams)] = {0};
  eddy_id ids[COUNT(datagrams)];
  for (size_t i = 0; i < COUNT(datagrams); i++) {
    datagrams[i] = (eddy_datagram){&bytes[i], .capacity = 1};
    assert_ok(ids[i] = eddy_udp_receive_cb(self.udp, &datagrams[i], 1, record, &received[i]));
  }
  eddy_cancel(ids[2]);
  eddy_cancel(ids[0]);
  send_byte(self, self.address, 'a');
  send_byte(self, self.address, 'b');
  for (size_t i = 0; i < COUNT(datagrams); i++)
    assert_int_equal(await_outcome(&received[i]), i % 2 ? 1 : -ECANCELED);
  assert_string_equal(bytes, "-a-b");
  return 0;
}

TASK_TEST(a_cancelled_scope_leaves_a_datagram_for_the_next_receive) {
  endpoint self = open_at("127.0.0.1:0");
  eddy_datagram datagram = {0};
  outcome first = {0}, second = {0};
  {
    EDDY_SCOPE(scope);
    assert_ok(eddy_udp_receive_cb(self.udp, &datagram, 1, record, &first));
    assert_ok(eddy_udp_receive_cb(self.udp, &datagram, 1, record, &second));
    send_byte(self, self.address, 'a');
    eddy_scope_cancel(scope);
  }
  assert_int_equal(await_outcome(&first), -ECANCELED);
  assert_int_equal(await_outcome(&second), -ECANCELED);
  assert_receives(self, 'a');
  return 0;
}

/* On the loopback interface and with no hops, so that nothing leaves this host. */
TASK_TEST(multicast_reaches_members_only) {
  const char *group = "239.255.77.1";
  endpoint sender = open_at("127.0.0.1:0"), member = open_at("239.255.77.1:0");
  assert_int_equal(eddy_udp_join(member.udp, group, "no-such", NULL), -ENODEV);
  assert_ok(eddy_udp_set_multicast_interface(sender.udp, "lo"));
  assert_ok(eddy_udp_set_multicast_hops(sender.udp, 0));
  assert_ok(eddy_udp_set_multicast_loop(sender.udp, true));

  assert_ok(eddy_udp_join(member.udp, group, "lo", NULL));
  send_byte(sender, member.address, 'a');
  assert_receives(member, 'a');
  assert_ok(eddy_udp_leave(member.udp, group, "lo", NULL));
  assert_ok(eddy_udp_join(member.udp, group, "lo", "127.0.0.9"));
  send_byte(sender, member.address, 'b');
  assert_ok(eddy_sleep(EDDY_MS(5)));
  assert_ok(eddy_udp_join(member.udp, group, "lo", "127.0.0.1"));
  send_byte(sender, member.address, 'c');
  assert_receives(member, 'c');
  return 0;
}

/* The loopback network's own broadcast address. */
TASK_TEST(a_broadcast_needs_permission) {
  endpoint sender = open_at("127.0.0.1:0"), receiver = open_at("127.255.255.255:0");
  assert_int_equal(eddy_udp_send(sender.udp, &(eddy_datagram){.peer = receiver.address}, 1),
                   -EACCES);
  assert_ok(eddy_udp_set_broadcast(sender.udp, true));
  send_byte(sender, receiver.address, 'b');
  assert_receives(receiver, 'b');
  return 0;
}

TASK_TEST(adopts_a_blocking_datagram_socket_and_no_other) {
  endpoint adopted, peer = open_at("127.0.0.1:0");
  int stream = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_DGRAM, 0);
  assert_int_equal(eddy_udp_adopt(stream, &adopted.udp), -EPROTOTYPE);
  assert_ok(eddy_udp_adopt(fd, &adopted.udp));
  assert_ok(eddy_udp_connect(adopted.udp, &peer.address));
  assert_ok(eddy_udp_local_address(adopted.udp, &adopted.address));
  char byte;
  eddy_datagram datagram = {&byte, .capacity = 1};
  outcome received = {0};
  assert_ok(eddy_udp_receive_cb(adopted.udp, &datagram, 1, record, &received));
  send_byte(peer, adopted.address, 'a');
  assert_int_equal(await_outcome(&received), 1);
  assert_int_equal(byte, 'a');
  return close(stream);
}

static int ipv6_option(eddy_udp *udp, int name) {
  int value = -1;
  getsockopt(eddy_udp_descriptor(udp), IPPROTO_IPV6, name, &value, &(socklen_t){sizeof value});
  return value;
}

/* Loopback has no route for IPv6 multicast, so this asks the kernel what it has recorded. */
TASK_TEST(ipv6_multicast_settings_reach_the_kernel) {
  eddy_udp *udp;
  assert_ok(eddy_udp_open("[::1]:0", NULL, &udp));
  assert_ok(eddy_udp_set_multicast_interface(udp, "lo"));
  assert_ok(eddy_udp_set_multicast_hops(udp, 7));
  assert_ok(eddy_udp_set_multicast_loop(udp, false));
  assert_int_equal(ipv6_option(udp, IPV6_MULTICAST_IF), if_nametoindex("lo"));
  assert_int_equal(ipv6_option(udp, IPV6_MULTICAST_HOPS), 7);
  assert_int_equal(ipv6_option(udp, IPV6_MULTICAST_LOOP), 0);
  const char *sources[] = {NULL, "::1"};
  for (size_t i = 0; i < COUNT(sources); i++) {
    assert_ok(eddy_udp_join(udp, "ff01::77", "lo", sources[i]));
    assert_int_equal(eddy_udp_join(udp, "ff01::77", "lo", NULL), -EADDRINUSE);
    assert_ok(eddy_udp_leave(udp, "ff01::77", "lo", sources[i]));
    assert_int_equal(eddy_udp_leave(udp, "ff01::77", "lo", NULL), -EADDRNOTAVAIL);
  }
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sends_and_receives_in_batches),
      cmocka_unit_test(runs_of_equal_datagrams_arrive_as_they_were_sent),
      cmocka_unit_test(a_run_on_another_kind_of_socket_is_not_joined),
      cmocka_unit_test(a_connected_socket_needs_no_address_and_hears_of_refusal),
      cmocka_unit_test(closing_cancels_receives_and_frees_the_port),
      cmocka_unit_test(waiting_receives_are_served_in_order_around_cancelled_ones),
      cmocka_unit_test(a_cancelled_scope_leaves_a_datagram_for_the_next_receive),
      UNLESS(UNDER_QEMU, cmocka_unit_test(multicast_reaches_members_only)),
      cmocka_unit_test(a_broadcast_needs_permission),
      cmocka_unit_test(adopts_a_blocking_datagram_socket_and_no_other),
      UNLESS(UNDER_QEMU || !has_ipv6(), cmocka_unit_test(ipv6_multicast_settings_reach_the_kernel)),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
