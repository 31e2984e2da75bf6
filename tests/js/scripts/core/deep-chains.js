// However long a chain is, using it or freeing it either works or throws a RangeError.
const vm = require('vm');

function chain(link, first) {
  for (let i = 0; i < 150_000; i++) first = link(first);
  return first;
}

function errorWith(prototype) {
  return Reflect.construct(Error, [], Object.assign(function () {}, { prototype }));
}

const uses = {
  proxies: () => chain((target) => new Proxy(target, {}), {}).name,
  arrays: () => chain((inner) => [inner], []).flat(Infinity),
  closures: () => chain((inner) => () => inner),
  errorPrototypes() {
    const own = { constructor: { value: Error } };
    return errorWith(chain((base) => Object.create(base, own), Error.prototype)).stack;
  },
  contextInheritingItsGlobal() {
    const object = {};
    Object.setPrototypeOf(object, vm.runInNewContext('this', object));
    object.name = object.absent;
  },
};

for (const [name, use] of Object.entries(uses)) {
  try {
    use();
  } catch (error) {
    if (error.name !== 'RangeError') throw error;
  }
  console.log(name);
}
