const vm = require('vm');
const log = (...values) => console.log(JSON.stringify(values));

const object = vm.createContext({ given: 1, setTimeout, log });
const run = (code, context = object) => {
  try {
    return vm.runInContext(code, context);
  } catch (error) {
    return error.name;
  }
};

run('var n = 0; function step() { made = ++n; } function see() { return typeof later; }');
object.step();
object.later = 1;
log('between runs', object.n, object.made, object.see());
object.step = () => 'replaced';
object.n = 7;
log('replaced', run('[step(), n]'), run('function step() { return 2; }'), object.step());
object.peek = () => [object.during, (object.answer = 42)];
log('during a run', run('during = 1; [peek(), answer]'));

log('deleted', run('delete given'), 'given' in object, run('given'), run('typeof given'));
object.brief = 1;
const readBrief = run('() => typeof brief');
log(readBrief(), delete object.brief, readBrief());

let stored;
const store = (n) => (stored = n);
Object.defineProperty(object, 'accessor', { get: () => stored * 2, set: store });
log('accessors', run('accessor = 2; accessor'), stored, run('var accessor = 4; accessor'));
run('Object.defineProperty(this, "fixed", { value: 3 }); fixed = 4');
run('Object.defineProperty(globalThis, "computed", { get: () => n, enumerable: true })');
log(Object.getOwnPropertyDescriptor(object, 'fixed'), object.computed);
log('strict', run('"use strict"; fixed = 5'), run('"use strict"; undeclared = 5'));

run('let lexical = 1; const constant = 2; class Shape {}');
log('lexical', 'lexical' in object, run('[++lexical, constant, typeof Shape]'));
log('redeclared', run('let n'), run('var lexical'), run('let lexical'), run('constant = 1'));
run('eval("var direct = 1"); (0, eval)("function indirect() {}"); Function("this.viaThis = 1")()');
run('{ function inBlock() {} } for (var key in { a: 1 }); var [first] = [1]; var only;');
log('declared', object.direct, typeof object.indirect, object.viaThis, typeof object.inBlock);
log(object.key, object.first, run('[only, "only" in this]'));

const small = vm.createContext({ a: 1, [Symbol.for('s')]: 2 });
run('var b = 2; c = 3; function d() {} this[0] = 4', small);
log('keys', Object.keys(small).sort(), run('Object.keys(this).sort()', small));
log(run('var all = []; for (const k in globalThis) all.push(k); all.sort()', small));
log(run('[this[Symbol.for("s")], Object.hasOwn(this, "a"), Object.hasOwn(this, "Map")]', small));

small.self = small;
log('global', run('[self === this, this === globalThis, this instanceof Object]', small));
log('built-ins', run('undefined = 1; NaN = 1; [typeof undefined, NaN !== NaN]'), 'Map' in object);
log(vm.runInNewContext('JSON', { JSON: 'mine' }), run('Math = 1; Math'), object.Math);
log('inherited', vm.runInNewContext('[a, Map, typeof b]', Object.create({ a: 1, Map: 2 })));
log('bare', vm.runInNewContext('typeof toString', Object.create(null)));
log('frozen', vm.runInNewContext('var b = 2; a = 5; [a, b]', Object.freeze({ a: 1 })));
const proxy = new Proxy({ a: 1 }, { get: (target, key) => (key === 'a' ? 2 : target[key]) });
log('proxy', vm.runInNewContext('b = a + 1', proxy), proxy.b, vm.isContext(proxy));
log(vm.compileFunction('return n + m', ['m'], { parsingContext: object })(1));
log(vm.isContext(Object.create(object)), run('1', {}));

run('setTimeout(() => { n = later + 1; log("callback", peek.name); })');
object.later = 10;
setTimeout(() => log('later', object.n), 5);
run('import("node:fs").catch((error) => log("import", error.name))');
