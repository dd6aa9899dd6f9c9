// A form that answers by itself: it sends its choices as they change, and shows what comes back.
// The user's text goes into the page as text. Only the server's escaped templates go in as HTML.

const TYPING_MS = 350;
const CLICKING_MS = 60;
const FAILED = "rocwise did not answer. Its window shows why. If that was closed, start it again.";

// A form goes on working while the other tab is in front.
const shown = (element) => !element.closest("[hidden]:not(form)");

export class Panel {
  constructor(form) {
    this.form = form;
    this.answer = form.querySelector(".answer");
    this.work = new AbortController();
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target }) => target.type === "text" && this.changed(target));
    form.addEventListener("change", ({ target }) => target.type !== "text" && this.changed(target));
    this.answer.addEventListener("click", ({ target }) => {
      if (target.dataset.download) this.attempt(() => this.download(target.dataset));
    });
    form.querySelector(".go").addEventListener("click", () => {
      this.sight.scrollIntoView({ block: this.sight === this.answer ? "start" : "center" });
      this.sight.focus({ preventScroll: true });
    });
  }

  changed(field) {
    this.update(field.type === "text" ? TYPING_MS : CLICKING_MS);
  }

  // The old answer goes at once, and so does any that is still on its way.
  clear() {
    clearTimeout(this.timer);
    this.work.abort();
    this.work = new AbortController();
    // The page keeps the length that is in view, so that it does not jump under the pointer.
    const { top, bottom } = this.form.getBoundingClientRect();
    this.form.style.minHeight = `${Math.min(bottom, innerHeight) - top}px`;
    this.answer.replaceChildren();
    for (const fault of this.form.querySelectorAll(".fault")) fault.textContent = "";
    for (const field of this.form.elements) field.removeAttribute("aria-invalid");
  }

  update(delay = 0) {
    this.clear();
    this.say("Working…", { busy: true });
    this.timer = setTimeout(() => this.attempt(() => this.run()), delay);
  }

  async attempt(task) {
    const { signal } = this.work;
    try {
      await task();
    } catch (error) {
      if (signal.aborted) return;
      this.say(FAILED, { bad: true });
      throw error;
    }
  }

  say(text, { busy = false, bad = false, sight = null } = {}) {
    const bar = this.form.querySelector(".status");
    bar.querySelector("span").textContent = text;
    bar.querySelector("progress").hidden = !busy;
    bar.querySelector(".go").hidden = !sight;
    bar.classList.toggle("bad", bad);
    this.sight = sight;
  }

  // Beside the first of the fields that is on the page.
  refuse({ error, fields }) {
    const places = fields.flatMap((name) => [...this.form.querySelectorAll(`[data-fault=${name}]`)]);
    const place = places.find(shown);
    if (!place) return this.say(error, { bad: true });
    place.textContent = error;
    for (const named of places) named.closest("details")?.setAttribute("open", "");
    const field = place.parentElement.querySelector(":checked:is(input), input, select");
    field.setAttribute("aria-invalid", "true");
    this.say("No answer yet: see the message in red.", { bad: true, sight: field });
  }

  // The first thing that is still to be chosen, and its field.
  wanted() {
    const needs = this.form.querySelectorAll("[data-needed], [data-each-needed]");
    for (const part of [...needs].filter(shown)) {
      const fields = part.name ? [part] : [...part.querySelectorAll("input")].filter(shown);
      const empty = fields.filter((f) => (f.type === "checkbox" ? !f.checked : !f.value.trim()));
      const { needed, eachNeeded } = part.dataset;
      if (eachNeeded ? empty.length : empty.length === fields.length)
        return [needed ?? eachNeeded, empty[0]];
    }
  }

  body() {
    const body = new FormData();
    for (const field of this.form.elements) {
      const unticked = ["checkbox", "radio"].includes(field.type) && !field.checked;
      if (field.name && shown(field) && !unticked) body.append(field.name, field.value.trim());
    }
    return body;
  }

  async post(address) {
    const response = await fetch(address, {
      method: "POST",
      body: this.body(),
      signal: this.work.signal,
    });
    if (!response.ok && response.status !== 422) throw new Error(response.statusText);
    return response;
  }

  async run() {
    const wanted = this.wanted();
    if (wanted) return this.say(`Next: ${wanted[0]}`, { sight: wanted[1] });
    const { signal } = this.work;
    this.say("Calculating…", { busy: true });
    for await (const part of lines(await this.post("answer"))) {
      signal.throwIfAborted();
      if (part.error) return this.refuse(part);
      if (part.done) return this.say("The answer is ready.", { sight: this.answer });
      if (part.answer) this.answer.innerHTML = part.answer;
      else this.answer.querySelector(".figures").insertAdjacentHTML("beforeend", part.figure);
      this.say("The tables are ready. Drawing the figures…", { busy: true, sight: this.answer });
    }
    throw new Error("The answer was cut short.");
  }

  async download({ download, name }) {
    this.say(`Making ${name}…`, { busy: true });
    const response = await this.post(`download/${download}`);
    if (!response.ok) return this.refuse(await response.json());
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
    this.say(`${name} is with your downloads.`);
  }
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}
