// @ts-expect-error Bun's types are not installed.
const { serve, file } = Bun;
const page = file('public/page.html');

// A route to a file, or to bytes read once, runs no JavaScript for a request. The second is Bun's
// fastest way, and never sees the file change.
const body = process.env.PRELOAD ? await page.bytes() : page;
serve({
  hostname: '127.0.0.1',
  port: Number(process.argv[2]),
  development: false,
  routes: { '/page.html': new Response(body, { headers: { 'Content-Type': page.type } }) },
});
