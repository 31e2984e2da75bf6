for (const pattern of ['\u2028\\\u2029', '\\\n\\\\\r', '[]/', '[/\\]/]/\\/', '\\[/', '€\0\ud83d', ''])
  show(escape(new RegExp(pattern)));

const { get, ...attributes } = Object.getOwnPropertyDescriptor(RegExp.prototype, 'source');
show(get.name, JSON.stringify(attributes), RegExp.prototype.source, outcome(() => get.call({})));
