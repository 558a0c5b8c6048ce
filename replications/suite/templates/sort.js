// A heading sorts its table: ascending, descending, then back to the first order.
const words = new Intl.Collator("en", { numeric: true });

function key(cell) {
  const text = cell.innerText.trim();
  // A list, such as "42, 25", sorts by its first number.
  const start = text.replace("−", "-").match(/^[<>[(]? ?([-+]?\d+(?:,\d{3})*\.?\d*(?:e[-+]?\d+)?)(?:[\s%)\];]|, |$)/);
  const number = start ? Number(start[1].replaceAll(",", "")) : null;
  return { text, number, kind: start ? 0 : text === "" || text === "–" ? 2 : 1 };
}

for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.title = "Sort by this column";
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const order = { null: "ascending", ascending: "descending" }[heading.ariaSort] ?? null;
      for (const other of headings) other.ariaSort = other === heading ? order : null;
      const sign = order === "descending" ? -1 : 1;
      const keyed = rows.map((row) => ({ row, ...key(row.cells[column]) }));
      // Numbers, then words, then empty cells, whichever the direction.
      if (order) keyed.sort((a, b) => a.kind - b.kind || sign * (a.number - b.number || words.compare(a.text, b.text)));
      body.append(...keyed.map(({ row }) => row));
    });
  });
}
