for (const promises of [[], [Promise.reject(1)]])
  Promise.any(promises).catch((error) => show(error, error.errors, Object.keys(error)));
