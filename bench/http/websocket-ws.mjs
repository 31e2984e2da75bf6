import { WebSocketServer } from 'ws';

const server = new WebSocketServer({ host: '127.0.0.1', port: Number(process.argv[2]) });
const room = new Map();
let burst = [];

// Corking makes a burst one write for each client, which ws does not do by itself.
function sendBurst() {
  for (const [socket, connection] of room) {
    connection.cork();
    for (const { data, binary } of burst) socket.send(data, { binary });
    connection.uncork();
  }
  burst = [];
}

server.on('connection', (socket, request) => {
  if (request.url !== '/room') {
    socket.on('message', (data, binary) => socket.send(data, { binary }));
    return;
  }
  room.set(socket, request.socket);
  socket.on('close', () => room.delete(socket));
  socket.on('message', (data, binary) => {
    if (burst.push({ data, binary }) === 1) process.nextTick(sendBurst);
  });
});
