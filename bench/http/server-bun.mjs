// @ts-expect-error Bun's types are not installed.
Bun.serve({
  hostname: '127.0.0.1',
  port: Number(process.argv[2]),
  development: false,
  // A static route is Bun's fastest way: it runs no JavaScript for a request.
  routes: { '/': new Response('Hello, World!') },
});
