// Streams that a script gives to a child. Node loses bytes in most of these, so it is no oracle.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eddy, run, shell } from './harness.mjs';

const HELPERS = `const { spawn, spawnSync } = child_process, { once } = events;
  const { text } = require("stream/consumers"), { setTimeout: sleep } = require("timers/promises");
  async function connection() {
    const server = net.createServer({ allowHalfOpen: true }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const client = net.connect({ ...server.address(), host: "127.0.0.1", allowHalfOpen: true });
    const [peer] = await once(server, "connection");
    server.close();
    return [client, peer];
  }`;

async function output(body) {
  const { stdout, stderr, status } = await run(eddy, ['-e', `${HELPERS}; (async () => {${body}})()`]);
  assert.equal(status, 0, stderr);
  return stdout;
}

test("one child's output is the next one's input, whole, however late", async () => {
  const body = `const waits = [() => {}, (out) => once(out, "readable"), () => sleep(30),
      (out) => once(out.setEncoding("utf8"), "readable")];
    for (const wait of waits) {
      const source = spawn("sh", ["-c", "yes €uro | head -200000"]);
      await wait(source.stdout);
      const counter = spawn("uniq", ["-c"], { stdio: [source.stdout, "pipe", "inherit"] });
      console.log((await text(counter.stdout)).trim());
      source.stdout.destroy();
    }`;
  assert.equal(await output(body), '200000 €uro\n'.repeat(4));
});

test("children's outputs are whole as further descriptors too", async () => {
  const body = `for (const wait of [() => {}, () => sleep(30)]) {
      const sources = [1e6, 2e6].map((size) => spawn("head", ["-c", size, "/dev/zero"]).stdout);
      await wait();
      const counter = spawn("sh", ["-c", "wc -c <&3; wc -c <&4"], { stdio: [0, "pipe", 2, ...sources] });
      process.stdout.write(await text(counter.stdout));
    }`;
  assert.equal(await output(body), '1000000\n2000000\n'.repeat(2));
});

test('a child that outlives the script still gets all of its input', async () => {
  for (const ending of ['process.exit()', 'source.unref(), source.stdout.unref(), counter.unref()']) {
    const body = `const source = spawn("head", ["-c", 1e6, "/dev/zero"], { stdio: [0, "pipe", 2] });
      await once(source.stdout, "readable");
      const line = \`while [ -e /proc/\${process.pid}/fd/1 ]; do sleep 0.01; done; wc -c\`;
      const counter = spawn("sh", ["-c", line], { stdio: [source.stdout, 1, 2] });
      ${ending}`;
    assert.equal(await output(body), '1000000\n');
  }
});

test('a child gets the rest of standard input', async () => {
  const code = `process.stdin.once("readable", () => {
    process.stdin.read(2);
    child_process.spawn("wc", ["-l"], { stdio: [process.stdin, 1, 2] });
  })`;
  assert.equal((await shell(eddy, 'seq 300000 | js', code)).stdout, '299999\n');
});

test('a blocking child gets what was read ahead, and the script what it leaves', async () => {
  const body = `const [client, peer] = await connection();
    client.end("one\\ntwo\\nthree\\n");
    await once(peer, "readable");
    await sleep(20);
    peer.read(4);
    console.log(\`\${spawnSync("sh", ["-c", "read -r line; echo $line"], { stdio: [peer] }).stdout}\`);
    console.log(await text(peer));
    client.destroy()`;
  assert.equal(await output(body), 'two\n\nthree\n\n');
});

test('a child keeps a socket that the script has used and closed, and it blocks', async () => {
  const body = `const [client, peer] = await connection();
    peer.write("banner ");
    spawn("sh", ["-c", "wc -c; head -c 9000000 /dev/zero"], { stdio: [peer, peer, "inherit"] });
    peer.destroy();
    await sleep(50);
    client.end("seven b");
    await sleep(50);
    const all = await text(client);
    console.log(all.slice(0, 8), all.length)`;
  assert.equal(await output(body), 'banner 7 9000009\n');
});

test("a child's output follows a socket's unsent writes", async () => {
  const body = `const [client, peer] = await connection();
    peer.write("x".repeat(2e7));
    peer.write("last ");
    const child = spawn("sh", ["-c", "echo out; echo err >&2"], { stdio: ["ignore", peer, peer] });
    child.on("exit", () => peer.end("after"));
    console.log(child.stdout, JSON.stringify((await text(client)).slice(2e7 - 1)));
    peer.destroy()`;
  assert.equal(await output(body), 'null "xlast out\\nerr\\nafter"\n');
});

test('a TLS socket is refused', async () => {
  const body = `const [client, peer] = await connection();
    child_process.execSync("openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout key -out cert", { stdio: "ignore" });
    new tls.TLSSocket(peer, { isServer: true, key: fs.readFileSync("key"), cert: fs.readFileSync("cert") });
    const secure = tls.connect({ socket: client, rejectUnauthorized: false });
    await once(secure, "secureConnect");
    try { spawn("true", { stdio: [secure] }) } catch (error) { console.log(error.code) }
    process.exit()`;
  assert.equal(await output(body), 'ERR_INVALID_ARG_VALUE\n');
});

test('a standard stream that a child made non-blocking is put back at the end', async () => {
  const unblock = `perl -MFcntl -e 'fcntl(STDOUT, F_SETFL, O_NONBLOCK) or die'`;
  const code = `child_process.execSync(${JSON.stringify(unblock)}, { stdio: "inherit" })`;
  const { stdout } = await shell(eddy, '(js; grep flags /proc/self/fdinfo/1) | cat', code);
  assert.match(stdout, /^flags:\s+01\n$/);
});
