const crypto = require('node:crypto');
const { Readable, Transform } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const { promisify } = require('node:util');
const { record } = require('./support/random');

const codeOf = (action) => record('code', () => Promise.resolve(action()).constructor.name);

async function main() {
  for (const name of ['md5', 'sha1', 'SHA256', 'sha512', 'sha3-256', 'RSA-SHA256', 'blake2b512']) {
    const hash = crypto
      .createHash(name)
      .update('é\ud800')
      .update('00ff', 'hex')
      .update(new Uint16Array([1, 2]));
    console.log(name, hash.copy().digest('base64'), hash.update('more').digest());
    console.log(crypto.createHmac(name, '').update('text').digest('hex'));
  }
  console.log(
    crypto.createHash('shake128', { outputLength: 5 }).digest(),
    crypto.hash('sha1', 'text'),
  );
  console.log(crypto.createHmac('sha1', crypto.createSecretKey('6b', 'hex')).digest('base64url'));

  const stream = crypto.createHash('sha256').setEncoding('hex');
  await pipeline(Readable.from(['a', 'b']), stream);
  console.log(stream instanceof Transform, stream.read(), crypto.getHashes().includes('sha384'));

  console.log(
    crypto.pbkdf2Sync('secret', '', 10, 20, 'sha1'),
    await promisify(crypto.pbkdf2)('', 'salt', 1, 9, 'sha512'),
  );
  console.log(
    crypto.scryptSync('secret', 'salt', 8, { N: 16 }),
    await promisify(crypto.scrypt)('secret', 'salt', 8),
  );
  console.log(
    crypto.hkdfSync('sha256', 'key', '', 'info', 8),
    await promisify(crypto.hkdf)('sha1', 'key', 's', '', 30),
  );
  console.log(await globalThis.crypto.subtle.digest('SHA-256', new Uint8Array(3)));

  const dice = new Set(Array.from({ length: 1000 }, () => crypto.randomInt(1, 7)));
  const ids = new Set(Array.from({ length: 1000 }, () => crypto.randomUUID()));
  console.log(
    [...dice].sort(),
    [...ids].filter((id) => /^.{8}-.{4}-4.{3}-[89ab].{3}-.{12}$/.test(id)).length,
  );
  const filled = crypto.randomFillSync(new BigUint64Array(4), 1, 2);
  console.log([...filled].map(Boolean), (await promisify(crypto.randomBytes)(64)).some(Boolean));
  console.log(
    ['ab', 'ac'].map((text) => crypto.timingSafeEqual(Buffer.from('ab'), Buffer.from(text))),
  );

  const used = crypto.createHash('md5');
  used.digest();
  codeOf(() => used.digest());
  codeOf(() => crypto.createHash('none'));
  codeOf(() => crypto.pbkdf2Sync('', '', 1, 1, 'none'));
  codeOf(() => crypto.timingSafeEqual(Buffer.alloc(1), Buffer.alloc(2)));
  codeOf(() => crypto.getRandomValues(new Float32Array(1)));
}

main();
