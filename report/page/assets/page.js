"use strict";

/** @type {{Head: string, Tail: string}} The viewer's page, around a window's data. */
const porcupine = JSON.parse(document.getElementById("porcupine").textContent);

/**
 * Gives a frame to each of porcupine's views that is open and can be seen.
 * @param {ParentNode} within
 */
function drawWindows(within) {
  for (const details of within.querySelectorAll(".window[open]")) {
    if (details.querySelector("iframe") || !details.checkVisibility()) continue;
    const frame = document.createElement("iframe");
    frame.setAttribute("sandbox", "allow-scripts");
    frame.title = details.querySelector("summary").textContent;
    frame.srcdoc = porcupine.Head + details.querySelector("script").textContent + porcupine.Tail;
    details.append(frame);
  }
}

/** @param {MessageEvent<{height?: number, escape?: boolean}>} message What frame.js sends. */
function hearFrame({ source, data }) {
  const frame = [...document.querySelectorAll("iframe")].find((each) => each.contentWindow === source);
  const roomForTooltips = 120;
  if (frame && data.height) frame.style.height = `${data.height + roomForTooltips}px`;
  if (data.escape) frame?.closest("dialog")?.close();
}

/** Opens the cell that the address names, and closes any other. */
function followAddress() {
  const named = document.getElementById(location.hash.slice(1));
  for (const dialog of document.querySelectorAll("dialog")) {
    if (dialog.open && dialog !== named) dialog.close();
  }
  if (named instanceof HTMLDialogElement && !named.open) {
    named.showModal();
    drawWindows(named);
  }
}

/** @param {string} id */
function openCell(id) {
  history.pushState({ fromMatrix: true }, "", `#${id}`);
  followAddress();
}

/**
 * Takes a cell that the reader has closed out of the address.
 * @param {HTMLDialogElement} dialog
 */
function leaveCell(dialog) {
  if (dialog.open || location.hash !== `#${dialog.id}`) return;
  if (history.state?.fromMatrix) history.back();
  else history.replaceState(null, "", location.href.split("#")[0]);
}

/** @param {HTMLButtonElement} button */
async function copyCommand(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  // Where the browser refuses, the command is at least selected.
  button.textContent = await navigator.clipboard?.writeText(code.textContent).then(() => "Copied", () => null) ?? "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

/**
 * @param {string} svg
 * @returns {Promise<Blob>} The picture at the size of a slide.
 */
async function toPNG(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: 1920, height: 1080 });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/**
 * @param {HTMLElement} figure
 * @param {string} format "svg" or "png"
 */
async function saveChart(figure, format) {
  const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const file = format === "png" ? await toPNG(svg) : new Blob([svg], { type: "image/svg+xml" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${figure.dataset.name}.${format}` }).click();
}

/**
 * Makes a table of verdicts one stop for Tab, in which the arrow keys move.
 * @param {HTMLTableElement} table
 */
function addKeys(table) {
  let stop = table.querySelector("button");
  if (stop) stop.tabIndex = 0;
  table.addEventListener("focusin", ({ target }) => {
    stop.tabIndex = -1;
    stop = /** @type {HTMLButtonElement} */ (target);
    stop.tabIndex = 0;
  });
  table.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    let cell = stop.closest("td");
    do cell = table.rows[cell.closest("tr").rowIndex + step[0]]?.cells[cell.cellIndex + step[1]];
    while (cell && !cell.querySelector("button"));
    cell?.querySelector("button").focus();
  });
}

document.addEventListener("click", ({ target }) => {
  const button = /** @type {Element} */ (target).closest("button");
  if (button?.dataset.opens) openCell(button.dataset.opens);
  else if (button?.dataset.saves) saveChart(button.closest("figure"), button.dataset.saves);
  else if (button?.hasAttribute("data-copies")) copyCommand(button);
});
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.setAttribute("closedby", "any");
  dialog.addEventListener("close", () => leaveCell(dialog));
}
document.querySelectorAll(".matrix").forEach(addKeys);
document.addEventListener("toggle", ({ target }) => drawWindows(/** @type {Element} */ (target).parentElement), true);
addEventListener("message", hearFrame);
addEventListener("hashchange", followAddress);
followAddress();
drawWindows(document);
