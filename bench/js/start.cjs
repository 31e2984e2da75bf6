setTimeout(() => console.log('fired'), 0);
