// This takes the place of the call that draws porcupine's view, inside its frame.

// Porcupine measures its text. A sandboxed frame runs its script before it has
// a layout, when every text measures nothing, so the drawing waits for one.
const layout = new ResizeObserver(() => {
  if (document.body.clientWidth === 0) return;
  layout.disconnect();
  render(data);
  parent.postMessage({ height: document.getElementById("canvas").getBoundingClientRect().bottom }, "*");
});
layout.observe(document.body);

// The legend is cut off in any font that is wider than Helvetica.
document.querySelector("#legend svg").setAttribute("style", "overflow: visible");

// A key that is pressed in the frame does not reach the page around it.
addEventListener("keydown", ({ key }) => {
  if (key === "Escape") parent.postMessage({ escape: true }, "*");
});
