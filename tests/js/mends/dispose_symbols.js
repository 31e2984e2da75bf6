for (const name of ['dispose', 'asyncDispose'])
  show(Symbol[name], Object.values(Object.getOwnPropertyDescriptor(Symbol, name) ?? {}).slice(1));
