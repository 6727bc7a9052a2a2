const byId = (id) => document.getElementById(id);
const claims = [...document.querySelectorAll("article")];

function applyFilter() {
  const words = byId("words").value.toLowerCase().split(/\s+/).filter(Boolean);
  const status = byId("status").value;
  for (const claim of claims) {
    const text = claim.textContent.toLowerCase();
    claim.hidden = (status !== "" && claim.dataset.status !== status) || !words.every((word) => text.includes(word));
  }
  for (const topic of document.querySelectorAll(".topic")) {
    topic.hidden = !topic.querySelector("article:not([hidden])");
  }
  const shown = claims.filter((claim) => !claim.hidden).length;
  byId("shown").value = `${shown} of ${claims.length}`;
}

// A link may lead to a claim that the filter hides.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link && byId(link.hash.slice(1)).hidden) {
    byId("filter").reset();
    applyFilter();
  }
});
byId("filter").addEventListener("input", applyFilter);
byId("filter").addEventListener("submit", (event) => event.preventDefault());
byId("filter").hidden = false;
applyFilter();
