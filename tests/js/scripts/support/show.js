/** Runs the actions in turn, and prints each one's source with what it gives or how it fails. */
module.exports = async function show(...actions) {
  for (const action of actions) {
    const label = `${action}`.replace(/\s+/g, ' ').slice(0, 80);
    try {
      console.log(label, 'gives', await action());
    } catch (error) {
      console.log(label, 'fails', error.name, error.code);
    }
  }
};
