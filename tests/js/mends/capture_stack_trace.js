const holder = { name: 'Named', message: 'thing' };
show(Error.stackTraceLimit, outcome(() => Error.captureStackTrace(holder)));
show(holder.stack?.split('\n')[0], Object.keys(holder));
