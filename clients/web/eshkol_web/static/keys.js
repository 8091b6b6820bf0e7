// Which key was meant, and whether the teacher has had time to see what it would reach.

const SEEING_MS = 600;

/** On a Hebrew or Arabic layout, a letter key means the Latin letter that is printed on it. */
export function keyOf({ key, code, shiftKey }) {
  if (key.length > 1) return key;
  const printed = code.match(/^Key(.)$/)?.[1];
  const isLatin = /^[a-z]$/i.test(key);
  // The Hebrew layout has its full stop and comma elsewhere, and letters in their places.
  const other = { Period: ".", Comma: "," }[code] ?? code.match(/^Digit(.)$/)?.[1];
  if (!isLatin && !printed) return /^[\x20-\x7e]$/.test(key) ? key : (other ?? key);
  if (!isLatin && /^[.,]$/.test(key)) return key;
  const letter = isLatin ? key : printed;
  return shiftKey ? letter.toUpperCase() : letter.toLowerCase();
}

/**
 * Holds back keys and clicks from something that has only just appeared. Each one that is held
 * back starts the wait again, so that the tail of a burst, such as the 0 of 10, is held back too.
 */
export function patience(element, onEarly) {
  let timer;
  function wait() {
    element.dataset.ready = false;
    clearTimeout(timer);
    timer = setTimeout(() => (element.dataset.ready = true), SEEING_MS);
  }
  wait();
  function isSeen() {
    if (element.dataset.ready === "true") return true;
    wait();
    onEarly();
    return false;
  }
  return Object.assign(isSeen, { again: wait });
}
