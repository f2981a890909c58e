// Tabs, and sorting and filtering of what is on the page.
"use strict";
{
  for (const tabs of document.querySelectorAll(".tabs")) {
    const buttons = [...tabs.querySelectorAll(":scope > .switch button")];
    const panels = [...tabs.querySelectorAll(":scope > .tab")];
    for (const chosen of buttons) {
      chosen.addEventListener("click", () => {
        buttons.forEach((button, i) => {
          button.setAttribute("aria-pressed", String(button === chosen));
          panels[i].classList.toggle("off", button !== chosen);
        });
      });
    }
  }

  /** Drops letter case and accents. @param {string} text */
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

  for (const box of document.querySelectorAll("input")) {
    const selector = box.dataset.filters;
    if (!selector) continue;
    box.addEventListener("input", () => {
      const wanted = plain(box.value).split(/\s+/);
      for (const one of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))) {
        const text = plain([...one.children].map((part) => part.textContent).join(" ") + " " + (one.dataset.terms ?? ""));
        one.hidden = !wanted.every((word) => text.includes(word));
      }
    });
  }

  const natural = new Intl.Collator("en", { numeric: true });

  /** Empty cells come last either way. @param {HTMLTableElement} table @param {HTMLTableCellElement} head */
  const sortBy = (table, head) => {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const rows = [...table.tBodies[0].rows].map((row) => {
      const cell = row.cells[head.cellIndex];
      const text = cell.textContent ?? "";
      return { row, text, number: cell.className === "number" ? parseFloat(text.replace(/[,$]/g, "")) : NaN };
    });
    rows.sort((a, b) => Number(!a.text) - Number(!b.text) || sign * (a.number - b.number || natural.compare(a.text, b.text)));
    table.tBodies[0].append(...rows.map(({ row }) => row));
  };

  for (const table of document.querySelectorAll("table")) {
    if (!("sortable" in table.dataset) || table.rows.length < 3) continue;
    for (const head of table.rows[0].cells) {
      const button = document.createElement("button");
      button.append(...head.childNodes);
      button.addEventListener("click", () => sortBy(table, head));
      head.append(button);
    }
  }
}
