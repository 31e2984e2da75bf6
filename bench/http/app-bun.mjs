/** @typedef {Request & { params: Record<string, string> }} Routed */

/** @param {Routed} request */
function getUser({ url, params }) {
  // Parsing the whole URL would cost more.
  const mark = url.indexOf('?');
  const greeting = new URLSearchParams(mark < 0 ? '' : url.slice(mark)).get('greeting');
  return Response.json({ name: params.name, greeting: greeting ?? 'Hello' });
}

/** @param {Routed} request */
const getOther = ({ params }) => new Response(params.id);

const others = Array.from({ length: 49 }, (_, index) => [`/part${index}/:id`, { GET: getOther }]);

// @ts-expect-error Bun's types are not installed.
Bun.serve({
  hostname: '127.0.0.1',
  port: Number(process.argv[2]),
  development: false,
  routes: { ...Object.fromEntries(others), '/users/:name': { GET: getUser } },
});
