// The two tabs, and dropping a file anywhere on the page.

import { Panel } from "./panel.js";
import { Study } from "./study.js";

const study = new Study(document.getElementById("study"));
new Panel(document.getElementById("calculator")).update();

const tabs = [...document.querySelectorAll("nav button")];
function show(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-current", tab === chosen);
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}
for (const tab of tabs) tab.addEventListener("click", () => show(tab));

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  show(tabs[0]);
  study.open(file);
});
