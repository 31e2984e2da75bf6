const server = Bun.serve({
  hostname: '127.0.0.1',
  port: Number(process.argv[2]),
  development: false,
  fetch(request) {
    server.upgrade(request, { data: request.url.endsWith('/room') });
  },
  websocket: {
    open(socket) {
      if (socket.data) socket.subscribe('room');
    },
    message(socket, message) {
      if (socket.data) server.publish('room', message);
      else socket.send(message);
    },
  },
});
