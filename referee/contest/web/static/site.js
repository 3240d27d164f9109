// Every page works without this. It adds the reader's time zone, live updates and early warnings.
const localTime = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});

function showLocalTimes(page) {
  for (const time of page.querySelectorAll("time")) {
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}

async function updateLiveParts() {
  const response = await fetch(location.href);
  if (response.redirected) return location.assign(response.url); // signed out
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  showLocalTimes(page);
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    const selection = getSelection();
    const isInUse = !selection.isCollapsed && selection.containsNode(part, true);
    if (!fresh || isInUse || fresh.isEqualNode(part)) continue;
    // The part itself stays, for screen readers, and the keyboard keeps its place in it.
    const focused = part.contains(document.activeElement) && document.activeElement.href;
    part.replaceChildren(...fresh.childNodes);
    part.hidden = fresh.hidden;
    if (!("live" in fresh.dataset)) delete part.dataset.live;
    [...part.querySelectorAll("a")].find((a) => a.href === focused)?.focus({ preventScroll: true });
  }
}

async function stayLive() {
  while (document.querySelector("[data-live]")) {
    const seconds = document.querySelector("[data-live=quickly]") ? 1 : 5;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    if (!document.hidden) await updateLiveParts().catch(() => {}); // the server may come back
  }
}

// What is no part of a bot can be far larger than it, so it is not sent. Nor are the usual secrets;
// the server drops any others as it takes the folder in.
function wantedFiles(form) {
  const [names, signs] = [form.dataset.leftOut, form.dataset.signs].map((all) => all.split("/"));
  names.push(".env", "id_rsa", "id_ecdsa", "id_ed25519");
  const files = [...form.elements.folder.files];
  const partsOf = (file) => file.webkitRelativePath.split("/").slice(1);
  const marked = new Set();
  for (const parts of files.map(partsOf)) {
    const at = parts.findIndex((part) => signs.includes(part));
    if (at > 0) marked.add(parts.slice(0, at).join("/"));
  }
  const isLeftOut = (part, at, parts) =>
    (names.includes(part) || marked.has(parts.slice(0, at + 1).join("/"))) &&
    (part === ".git" || !parts.slice(0, at).includes("vendor"));
  return files.filter((file) => !partsOf(file).some(isLeftOut));
}

function uploadProblem(form, files) {
  const { mostBytes, mostFiles } = form.dataset;
  if (!files.length) return "Choose a file or a folder first.";
  if (files.length > mostFiles) return `That is more than the limit of ${mostFiles} files.`;
  if (files.reduce((sum, file) => sum + file.size, 0) > mostBytes) {
    return `That is larger than the limit of ${mostBytes / 2 ** 20} MiB.`;
  }
  return "";
}

function assistUpload(form) {
  const { file, folder } = form.elements;
  const wanted = () => wantedFiles(form);
  const showSending = (isSending) => {
    form.querySelector("button").disabled = isSending;
    form.querySelector("progress").hidden = !isSending;
  };
  file.addEventListener("change", () => (folder.value = ""));
  folder.addEventListener("change", () => (file.value = ""));
  form.addEventListener("formdata", ({ formData }) => {
    formData.delete("folder");
    for (const one of wanted()) formData.append("folder", one, one.webkitRelativePath || one.name);
  });
  form.addEventListener("submit", (event) => {
    const warning = form.querySelector(".problem");
    warning.textContent = uploadProblem(form, [...file.files, ...wanted()]);
    warning.hidden = !warning.textContent;
    if (warning.hidden) showSending(true);
    else event.preventDefault();
  });
  addEventListener("pageshow", () => showSending(false));
}

showLocalTimes(document);
if (document.forms.upload) assistUpload(document.forms.upload);
stayLive();
