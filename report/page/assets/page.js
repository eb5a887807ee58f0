"use strict";

/** @type {{Head: string, Tail: string}} The viewer's page, around a window's data. */
const porcupine = JSON.parse(document.getElementById("porcupine").textContent);

/**
 * Draws the open windows that can be seen. Porcupine measures its text, so it cannot draw while hidden.
 * @param {ParentNode} within
 */
function drawWindows(within) {
  for (const details of within.querySelectorAll(".window[open]")) {
    if (details.querySelector("iframe") || details.offsetWidth === 0) continue;
    const frame = document.createElement("iframe");
    frame.sandbox = "allow-scripts";
    frame.title = details.querySelector("summary").textContent;
    frame.srcdoc = porcupine.Head + details.querySelector("script").textContent + porcupine.Tail;
    details.append(frame);
  }
}

/** @param {string} id */
function openCell(id) {
  const dialog = document.getElementById(id);
  if (!(dialog instanceof HTMLDialogElement) || dialog.open) return;
  dialog.showModal();
  history.replaceState(null, "", "#" + id);
  drawWindows(dialog);
}

/** @param {HTMLButtonElement} button */
function copyCommand(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  // Where the browser refuses, the command is at least selected.
  navigator.clipboard?.writeText(code.textContent).then(() => (button.textContent = "Copied"), () => {});
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.opens) openCell(button.dataset.opens);
  else if (button?.hasAttribute("data-copies")) copyCommand(button);
});

// Arrow keys move between the cells of the matrix.
document.querySelector(".matrix")?.addEventListener("keydown", (event) => {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const cell = event.target.closest("td");
  if (!step || !cell || event.altKey || event.metaKey) return;
  const row = event.currentTarget.rows[cell.parentElement.rowIndex + step[0]];
  row?.cells[cell.cellIndex + step[1]]?.querySelector("button")?.focus();
  event.preventDefault();
});

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.closedBy = "any";
  dialog.addEventListener("close", () => {
    if (location.hash === "#" + dialog.id) history.replaceState(null, "", location.href.split("#")[0]);
  });
}
document.addEventListener("toggle", ({ target }) => drawWindows(target.parentElement), true);
addEventListener("hashchange", () => openCell(location.hash.slice(1)));
openCell(location.hash.slice(1));
drawWindows(document);
