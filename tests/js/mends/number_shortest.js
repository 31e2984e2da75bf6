for (let power = Number.MIN_VALUE; power < Infinity; power *= 2)
  show(power, JSON.stringify(-power), power.toExponential(), power.toPrecision(17));
