// Whether she is still at the page, so that an answer is held for her only while she is.

const EVERY_MS = 20_000;
const AWAY_MS = 300_000;
let lastSign = Date.now();

const isHere = () => !document.hidden && Date.now() - lastSign < AWAY_MS;
const beat = () => isHere() && dispatchEvent(new Event("stillhere"));

function noticed() {
  const wasAway = !isHere();
  lastSign = Date.now();
  if (wasAway) beat();
}

for (const name of ["keydown", "pointermove", "pointerdown", "scroll"])
  addEventListener(name, noticed, { passive: true, capture: true });
document.addEventListener("visibilitychange", () => {
  lastSign = Date.now();
  beat();
});
setInterval(beat, EVERY_MS);

/**
 * Calls `act` now and then while she is here, and as she comes back, until `element` has gone.
 * @param {Element} element
 * @param {() => void} act
 */
export function whileHere(element, act) {
  const listener = () =>
    element.isConnected ? act() : removeEventListener("stillhere", listener);
  addEventListener("stillhere", listener);
}
