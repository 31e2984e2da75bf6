// Packages make such a socket only to look at its parts. It speaks once it is written to.
const { PassThrough, Duplex } = require('node:stream');
const { TLSSocket } = require('node:tls');

console.log(typeof new TLSSocket(new PassThrough())._handle._parentWrap.constructor);

const peer = new Duplex({
  read() {},
  write(record) {
    console.log('record of type', record[0]);
    clearTimeout(alive);
    socket.destroy();
  },
});
const alive = setTimeout(() => {}, 1e6);
const socket = new TLSSocket(peer).on('error', () => {});
socket.write('hello');
