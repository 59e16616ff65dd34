"use strict";

for (const figure of document.querySelectorAll("figure")) {
  const drawing = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([drawing], { type: "image/svg+xml" }));
  link.download = `${figure.id}.svg`;
  link.textContent = "Save as SVG";
  figure.querySelector("figcaption").append(" ", link);
}

const search = document.getElementById("search");
if (search) {
  const AT_FIRST = 15;
  const more = document.getElementById("more");
  const genes = [...document.querySelectorAll("#genes details")];
  const texts = genes.map((gene) => gene.textContent.toLowerCase());
  let limit = AT_FIRST;

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const matches = genes.filter((_, index) => words.every((word) => texts[index].includes(word)));
    const shown = new Set(matches.slice(0, limit));
    for (const gene of genes) gene.hidden = !shown.has(gene);
    if (matches.length === 1) matches[0].open = true;
    more.hidden = matches.length <= limit;
    document.getElementById("count").textContent = `Showing ${shown.size} of ${matches.length.toLocaleString("en")}`;
  };

  search.addEventListener("input", () => {
    limit = AT_FIRST;
    filter();
  });
  more.addEventListener("click", () => {
    limit *= 4;
    filter();
  });
  for (const link of document.querySelectorAll("a[href^='#gene-']")) {
    link.addEventListener("click", () => {
      search.value = "";
      filter();
      document.querySelector(link.hash).open = true;
    });
  }
  filter();
}
