// The form for a file. It holds the file, and offers its columns and values as choices.

import { Panel } from "./panel.js";

// The fields that change what is read from the file.
const READING = ["sheet", "encoding", "keep_na", "missing_codes", "label"];

const byId = (id) => document.getElementById(id);
const make = (tag, textContent = "") => Object.assign(document.createElement(tag), { textContent });
const rowsText = (n) => `${n.toLocaleString("en")} ${n === 1 ? "row" : "rows"}`;

export class Study extends Panel {
  constructor(form) {
    super(form);
    byId("demo").addEventListener("click", () =>
      this.attempt(async () => {
        await this.open(new File([await (await fetch("demo")).blob()], "demo.csv"));
        byId("demo-note").hidden = false;
      }),
    );
    this.say("Next: Choose a file, or try the demo data.");
  }

  async open(file) {
    this.clear();
    byId("demo-note").hidden = true;
    const { signal } = this.work;
    const most = Number(byId("file").dataset.mostBytes);
    const tooLarge = file.size > most;
    // A copy, because a browser refuses to send a file again once it was changed on disk.
    const bytes = tooLarge ? null : await file.arrayBuffer().catch(() => null);
    if (signal.aborted) return;
    // A file of the same name is taken for a corrected copy, and keeps the choices.
    if (file.name !== this.file?.name) this.forget();
    byId("file").value = "";
    this.file = bytes && new File([bytes], file.name);
    this.described = false;
    if (this.file) return this.update();
    this.forget();
    const error = tooLarge
      ? `${file.name} is larger than ${most / 1e6} MB. Delete the columns that you don't need, or use the rocwise command.`
      : `${file.name} cannot be opened. Choose a file that no other program is using.`;
    this.refuse({ error, fields: ["file"] });
  }

  forget() {
    this.form.reset();
    byId("markers").replaceChildren();
    for (const list of this.form.querySelectorAll("[data-each]")) list.replaceChildren();
    for (const id of ["preview", "reading", "steps"]) byId(id).hidden = true;
    byId("sheet").parentElement.hidden = true;
  }

  changed(field) {
    if (field.type === "file") return field.files.length && this.open(field.files[0]);
    if (READING.includes(field.name)) this.described = false;
    if (field.name === "sheet") byId("label").value = "";
    if (["sheet", "label"].includes(field.name)) byId("positive").value = byId("negative").value = "";
    this.arrange();
    super.changed(field);
  }

  body() {
    const body = super.body();
    body.append("name", this.file.name);
    body.append("file", this.file, "file");
    return body;
  }

  async run() {
    if (!this.described) {
      const { signal } = this.work;
      this.say(`Reading ${this.file.name}…`, { busy: true });
      const found = await (await this.post("describe")).json();
      signal.throwIfAborted();
      this.offer(found);
      if (found.error) return this.refuse(found);
      this.described = true;
    }
    await super.run();
  }

  offer({ sheets, columns, classes = [], positive = "", ...preview }) {
    this.fill("sheets", sheets.map((name) => [name, name]));
    byId("sheet").parentElement.hidden = sheets.length < 2;
    byId("reading").hidden = false;
    byId("preview").hidden = !columns;
    // If it is the chosen outcome that makes the file unreadable, another can still be chosen.
    byId("steps").hidden = !columns && !byId("label").value;
    if (!columns) return;
    this.showPreview(columns, preview);
    this.fill("columns", [...new Set(columns)].map((name) => [name, name]));
    if (classes.length) this.fill("classes", classes.map(([v, n]) => [v, `${v} (${rowsText(n)})`]));
    byId("positive").value ||= positive;
    byId("classes").hidden = !classes.length;
    byId("other-classes").hidden = classes.length < 3;
    const examples = new Map(columns.map((name, at) => [name, preview.examples[at]]));
    keep(byId("markers"), [...examples.keys()], marker);
    for (const row of byId("markers").children)
      row.querySelector("small").textContent = examples.get(row.dataset.key);
    this.arrange();
  }

  showPreview(columns, { n_rows, rows, notes }) {
    const row = (tag, cells) => {
      const line = make("tr");
      line.append(...cells.map((cell) => make(tag, cell)));
      return line;
    };
    byId("size").textContent = `${this.file.name} has ${rowsText(n_rows)}. It starts:`;
    byId("preview").querySelector("thead").replaceChildren(row("th", columns));
    byId("preview").querySelector("tbody").replaceChildren(...rows.map((cells) => row("td", cells)));
    byId("reading-notes").replaceChildren(...notes.map((note) => make("li", note)));
  }

  // Give the lists of one kind these options, and keep each choice that is still among them.
  fill(kind, options) {
    for (const select of this.form.querySelectorAll(`[data-of=${kind}]`)) {
      const chosen = options.some(([value]) => value === select.value) ? select.value : "";
      select.length = 1;
      select.append(...options.map(([value, text]) => new Option(text, value)));
      select.value = chosen;
    }
  }

  // Show only the fields that the choices so far call for.
  arrange() {
    const chosen = new FormData(this.form);
    for (const part of this.form.querySelectorAll("[data-when]")) {
      const tests = part.dataset.when.split(" ").map((test) => test.split("="));
      part.hidden = !tests.every(([name, all]) => all.split("|").includes(chosen.get(name) ?? ""));
    }
    const ticked = [];
    for (const row of byId("markers").children) {
      row.hidden = row.dataset.key === chosen.get("label");
      const on = row.querySelector("input").checked && !row.hidden;
      row.querySelector("select").hidden = !on;
      if (on) ticked.push(row.dataset.key);
    }
    for (const list of this.form.querySelectorAll("[data-each]"))
      keep(list, ticked, (name) => markerField(list.dataset.each, name));
  }
}

// Make the list hold a row for each key, without disturbing the rows that it has.
function keep(list, keys, create) {
  const rows = new Map([...list.children].map((row) => [row.dataset.key, row]));
  if (JSON.stringify([...rows.keys()]) === JSON.stringify(keys)) return;
  list.replaceChildren(...keys.map((key) => rows.get(key) ?? create(key)));
  keys.forEach((key, at) => (list.children[at].dataset.key = key));
}

function marker(name) {
  const row = byId("marker").content.firstElementChild.cloneNode(true);
  row.querySelector("b").textContent = name;
  row.querySelector("input").value = row.querySelector("option:last-child").value = name;
  row.querySelector("select").setAttribute("aria-label", `Direction of ${name}`);
  return row;
}

function markerField(option, name) {
  const row = make("label");
  const field = Object.assign(make("input"), { name: `${option}:${encodeURIComponent(name)}` });
  row.append(make("span", name), field);
  return row;
}
